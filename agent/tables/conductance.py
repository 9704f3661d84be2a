"""Stomatal conductance to water vapour, estimated from anatomy as by Franks and Beerling (2009)."""

from math import pi, sqrt

DIFFUSIVITY = 2.49e-5  # of water vapour in air at 25 °C, m²/s
MOLAR_VOLUME = 0.0245  # of air at 25 °C and 101.3 kPa, m³/mol


def conductance(
    density_per_mm2: float,
    pore_area_um2: float,
    pore_depth_um: float,
    diffusivity: float = DIFFUSIVITY,
    molar_volume: float = MOLAR_VOLUME,
) -> float:
    """In mol/m²/s, for one side of a leaf whose pores are all alike."""
    path_um = pore_depth_um + pi / 2 * sqrt(pore_area_um2 / pi)  # with the correction for the pore's ends
    # The million of the density cancels the millionth of the micrometres.
    return diffusivity / molar_volume * density_per_mm2 * pore_area_um2 / path_um if pore_area_um2 else 0.0
