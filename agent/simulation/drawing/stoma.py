"""Paints one stoma. Nothing but the pore depends on how open it is, so a network can find no short cut."""

from typing import NamedTuple

import numpy as np

from agent.simulation.drawing.canvas import Lighting, Patch, Traits, cover, log_uniform, noise


class Painted(NamedTuple):
    """In stoma lengths. NaN is unknown."""

    width: float
    pore_length: float = np.nan
    pore_fill: float = np.nan  # the pore's area over its length times its width


def kidney(patch: Patch, trait: Traits, lighting: Lighting, openness: float) -> Painted:
    """Two kidney-shaped guard cells round a ledge and a pore."""
    shine = trait.sign({Lighting.REFLECTED: 0.92, Lighting.TRANSMITTED: 0.1, Lighting.IMPRINT: 0.3}[lighting])
    half_width = trait(0.25, 0.52) + 0.06 * openness
    _bend(patch, trait)
    outline = patch.oval(0.5, half_width, trait(1.7, 2.6))
    if trait.has(0.5):
        _subsidiary_cells(patch, trait, half_width, shine)
    if trait.has(0.25):  # wrinkles of the cuticle, in rings or rays
        phase = (
            outline * trait(40, 80) if trait.has(0.5) else np.arctan2(patch.across, patch.along) * round(trait(16, 40))
        )
        patch.tone += np.sin(phase) * patch.line(outline - 0.12, 0.13) * trait(0.02, 0.2)

    guard = patch.inside(outline, 0.03)
    distinct = trait(0.05, 0.35) if trait.has(0.35) else trait(0.4, 1.2)  # often only the ledge shows
    cover(patch.tone, guard * trait(0.65, 1), distinct * trait(-0.3, 0.25))
    cover(patch.height, guard, np.clip(-outline, 0, 0.12) * trait(-0.3, 1) * distinct)
    if lighting is not Lighting.IMPRINT:
        cover(patch.pigment, guard * trait(0, 0.9), 1 + distinct * trait(-0.6, 1.3))
        if trait.has(0.5):
            _chloroplasts(patch, trait, half_width)
    patch.tone += patch.line(outline, trait(0.005, 0.035)) * shine * distinct * trait(0.1, 0.6) * _uneven(patch, trait)
    patch.tone += (
        patch.line(patch.across, 0.008) * guard * shine * distinct * trait(-0.1, 0.6) * (abs(patch.along) > 0.25)
    )

    ledge_length = trait(0.17, 0.42)
    pore_length = ledge_length * trait(0.58, 1.0)
    lip = ledge_length * trait(0.06, 0.5)
    roundness = trait(0, 1)
    ledge = patch.lens(ledge_length, min(lip + openness * pore_length * trait(0.6, 1), half_width * 0.85), roundness)
    lips = patch.inside(ledge, 0.01)
    if lighting is Lighting.REFLECTED:
        lip_tone, rim_tone = (
            (trait(0.25, 1.1), trait(0, 0.5)) if trait.has(0.65) else (trait(-0.15, 0.2), trait(0.25, 0.9))
        )
    elif trait.has(0.45):  # varnish, stain or trapped air darkens the chamber behind the ledge
        lip_tone, rim_tone = trait(-0.9 if lighting is Lighting.IMPRINT else -1.7, -0.25), trait(-0.4, 0.1)
        patch.tone -= patch.line(np.maximum(ledge, 0), trait(0.04, 0.16)) * trait(0, 0.5) * trait.has(0.4)
    else:
        lip_tone, rim_tone = trait(-0.35, 0.3), shine * trait(0.1, 0.9)
    cover(patch.tone, lips * 0.9, lip_tone * _uneven(patch, trait))
    patch.tone += patch.line(ledge, trait(0.004, 0.03)) * rim_tone * _uneven(patch, trait)
    patch.tone -= patch.line(ledge - 0.05, 0.03) * rim_tone * trait(-0.1, 0.4)  # the halo of a slight defocus
    patch.tone -= (
        patch.line(ledge + lip * trait(0.2, 0.5), 0.006) * lip_tone * trait(0.2, 0.7) * trait.has(0.3)
    )  # a fold
    patch.height += patch.line(ledge, 0.04) * trait(0, 0.035)
    fill = _pore(patch, trait, lighting, pore_length, openness, 0.5 * roundness, lip_tone)
    return Painted(2 * half_width, 2 * pore_length, fill)


def dumbbell(patch: Patch, trait: Traits, lighting: Lighting, openness: float) -> Painted:
    """A grass stoma: two thin guard cells with bulbs at the ends, between domed or pointed subsidiary cells."""
    shine = trait.sign({Lighting.REFLECTED: 0.95, Lighting.TRANSMITTED: 0.15, Lighting.IMPRINT: 0.25}[lighting])
    tissue, pointed = patch.copy(), trait.has(0.3)
    half_width = trait(0.27, 0.48) if pointed else trait(0.16, 0.33)
    _bend(patch, trait)
    outline = patch.oval(0.5, half_width, trait(1.15, 1.7) if pointed else trait(1.8, 3.4))
    body = patch.inside(outline, 0.04)
    distinct = trait(0.35, 1.35)
    cover(patch.tone, body * trait(0.6, 1), trait(-0.18, 0.22))
    cover(patch.height, body, np.clip(-outline, 0, 0.1) * trait(-0.8, 1))
    if lighting is not Lighting.IMPRINT:
        cover(patch.pigment, patch.inside(outline - 0.05, 0.2) * trait(0, 0.8), trait(0.4, 1.2))
    flanks = 1 - trait(0, 0.9) * np.clip(np.abs(patch.along) * 2, 0, 1) ** 2
    rim = patch.line(outline, trait(0.012, 0.06)) * flanks
    patch.tone += rim * shine * distinct * trait(0.1, 0.65) * _uneven(patch, trait)
    if trait.has(0.55):  # the neighbouring long cells end in a curved wall that catches the light
        ends = patch.line(outline - trait(0.04, 0.2), trait(0.03, 0.09)) * np.clip(np.abs(patch.along) * 4 - 1.2, 0, 1)
        patch.tone += ends * shine * trait(0.05, 0.5) * _uneven(patch, trait) ** 2

    pore_length = trait(0.22, 0.34)
    waist = trait(0.035, 0.085) + openness * pore_length
    guard = patch.oval(trait(0.4, 0.5), waist, 4)
    bulbs = np.hypot((np.abs(patch.along) - 0.38) * 0.75, patch.across) - trait(0.05, 0.11)
    shaft = patch.inside(guard, 0.02) * (1 - trait(0, 1) * patch.inside(bulbs, 0.08))
    guard_tone = distinct * (trait(0.1, 0.65) if lighting is Lighting.REFLECTED else trait(-0.5, 0.35))
    cover(patch.tone, shaft, guard_tone * _uneven(patch, trait))
    patch.tone += patch.line(np.minimum(guard, bulbs), trait(0.004, 0.025)) * shine * distinct * trait(-0.1, 0.45)
    patch.pigment += patch.inside(bulbs, 0.05) * trait(-0.2, 0.5) * (lighting is not Lighting.IMPRINT)
    patch.height += shaft * trait(0, 0.03)
    fill = _pore(patch, trait, lighting, pore_length, openness, trait(0.45, 0.85), guard_tone)
    if lighting is not Lighting.REFLECTED and trait.has(0.45):  # in many casts the bone shape is nearly all that shows
        for layer, before in (patch.tone, tissue.tone), (patch.height, tissue.height):
            cover(layer, patch.inside(0.03 - np.minimum(guard, bulbs), 0.05) * trait(0.3, 0.85), before)
        knobs = np.hypot(np.abs(patch.along) - trait(0.33, 0.39), patch.across * trait(0.7, 1.1)) - trait(0.07, 0.13)
        patch.tone -= (
            patch.line(knobs, trait(0.012, 0.03))
            * trait(0.1, 0.6)
            * _uneven(patch, trait)
            * (np.abs(patch.across) > waist * (np.abs(patch.along) < 0.35))
        )
        patch.tone += patch.inside(knobs + 0.03, 0.06) * trait(-0.25, 0.3)
    return Painted(2 * half_width, 2 * pore_length, fill)


def faint_dumbbell(patch: Patch, trait: Traits, lighting: Lighting, openness: float) -> Painted:
    """A grass stoma in a shallow cast: a smooth place among the papillae, with a bone drawn on it in hairlines."""
    half_width, pore_length = trait(0.24, 0.44), trait(0.22, 0.32)
    _bend(patch, trait)
    outline = patch.oval(0.5, half_width, trait(1.2, 2.2))
    waist = trait(0.035, 0.08) + openness * pore_length
    knobs = np.hypot(np.abs(patch.along) - 0.39, patch.across * trait(0.6, 1)) - trait(0.07, 0.11)
    bone = np.minimum(patch.oval(0.42, waist, 4), knobs)
    smooth = patch.inside(np.minimum(outline + trait(-0.03, 0.1), bone), 0.12)
    cover(patch.tone, smooth * trait(0.75, 1), float(patch.tone.mean()) + trait(-0.03, 0.05))
    patch.height *= 1 - smooth
    own = trait.individual
    contrast, width = log_uniform(own, 0.07, 0.24) * own.choice([-1, 1]), trait(0.01, 0.035)

    def groove(shape: np.ndarray) -> np.ndarray:
        """Dark on one side and bright on the other, and broken where the cast did not take."""
        sides = patch.line(shape, width) - own.uniform(0.2, 1) * patch.line(shape - 0.02 - width, width)
        return contrast * sides * np.clip(_uneven(patch, trait), 0, 2) ** 2

    patch.tone += groove(bone) + groove(outline) * own.uniform(0, 0.9) * patch.inside(-bone)
    lobes = np.hypot(np.abs(patch.along) - 0.38, np.abs(patch.across) - trait(0.03, 0.07))
    patch.tone -= patch.line(lobes, trait(0.025, 0.06)) * abs(contrast) * own.uniform(-0.5, 1.5) * _uneven(patch, trait)
    patch.tone += groove(patch.lens(pore_length, openness * pore_length)) * own.uniform(0, 1.2)
    return Painted(2 * half_width, 2 * pore_length)


def waxy_dumbbell(patch: Patch, trait: Traits, lighting: Lighting, openness: float) -> Painted:
    """A grass stoma as a ring light shows it on a living leaf: a pale, glittering block with a slit of leaf in it."""
    half_width, pore_length = trait(0.15, 0.3), trait(0.19, 0.35)
    gap = openness * pore_length
    _bend(patch, trait)
    glitter = np.exp(
        noise(trait.individual, patch.tone.shape, max(1.2, patch.length_px * trait(0.02, 0.09)), trait(1, 2.5))
        * trait(0.05, 0.6)
    )
    one_side = 1 + np.tanh(patch.across * 25) * trait.individual.uniform(-1, 1) * trait(0.2, 1.0)
    outline = patch.oval(0.5, half_width + 0.4 * gap, trait(2, 5))
    shine = trait(0.35, 1.3)
    cover(patch.tone, patch.inside(outline, trait(0.02, 0.14)) * trait(0.6, 1), shine * trait(-0.1, 0.6) * glitter**0.4)
    rim = patch.line(outline + 0.02, trait(0.012, 0.04)) * np.clip(_uneven(patch, trait), 0, 2) ** 2
    patch.tone += rim * shine * trait(0, 0.7) * glitter * (1 - trait(-0.6, 0.9) * (1 - 4 * patch.along**2).clip(0, 1))
    guard_width = trait(0.03, 0.12)
    if trait.has(0.5):  # a subsidiary cell can be as dark as a pore, but it lies to one side and keeps its sheen
        for side in -1, 1:
            middle = side * (gap + guard_width + 0.05)
            stripe = np.exp(-(((patch.across - middle) / trait(0.035, 0.07)) ** 2) - (patch.along / 0.33) ** 4)
            cover(patch.tone, stripe * trait.individual.uniform(0.2, 0.9), shine * trait(0, 0.2))
    guard = patch.oval(min(0.47, pore_length + trait(0.03, 0.2)), guard_width + gap, trait(2.5, 5))
    guard_tone = shine * trait(0.35, 1.1)
    cover(patch.tone, patch.inside(guard, trait(0.01, 0.08)), guard_tone * one_side * glitter)
    patch.tone += patch.line(guard, 0.012) * shine * trait(-0.25, 0.4) * glitter
    patch.pigment += patch.inside(outline, 0.1) * trait(-0.2, 0.2)
    fill = _pore(patch, trait, lighting, pore_length, openness, trait(0.55, 0.9), guard_tone)
    return Painted(2 * half_width, 2 * pore_length, fill)


def _pore(
    patch: Patch, trait: Traits, lighting: Lighting, half_length: float, openness: float, bluntness: float, lips: float
) -> float:
    """A hole between two inner walls, which meet in one seam when it is shut. Returns its `pore_fill`."""

    def profile(along: np.ndarray) -> np.ndarray:
        return (1 - along**2).clip(0) ** (1 - bluntness)

    half_width = openness * half_length * profile(patch.along / half_length)
    off_axis, beyond = np.abs(patch.across), np.abs(patch.along) - half_length
    pore = np.maximum(off_axis - half_width, beyond)
    # The share of each pixel that lies between the walls, which stays true for a slit narrower than a pixel.
    hole = (patch.inside(off_axis - half_width) - patch.inside(off_axis + half_width)) * patch.inside(beyond)
    if lighting is Lighting.REFLECTED:  # here the seam is fine, and often lost in the shine
        depth, wall = trait(-0.8, 0.05), (trait(-0.3, 0.15) * (lips + 0.2) if lips > 0.1 else trait(0.1, 0.5))
        width = trait(0.002, 0.006 if wall < 0 else 0.022)
    elif lips < -0.35:  # light from behind comes through the pore
        depth, wall, width = trait(0.45 * lips, 0.4), trait(-0.3, 0.1), trait(0.004, 0.026)
    else:
        depth, wall, width = trait(-0.1, 0.45), trait(-0.9, -0.15), trait(0.004, 0.026)
    patch.tone += patch.line(pore - width * min(1.0, openness * 8), width) * wall
    cover(patch.tone, hole, depth * (0.15 if lighting is Lighting.REFLECTED and trait.has(0.55) else 1))
    patch.height -= hole * trait(0, 0.02)
    cover(patch.holes, hole, min(1.0, trait(0.4, 1.4)) if trait.has(0.85) else 0.0)
    return float(profile(np.linspace(-0.99, 0.99, 100)).mean())


def _subsidiary_cells(patch: Patch, trait: Traits, half_width: float, shine: int) -> None:
    ring = patch.oval(trait(0.5, 0.85), min(0.92, half_width + trait(0.1, 0.55)), trait(1.4, 2.6))
    cover(patch.tone, patch.inside(ring, 0.04) * trait(0.4, 1), trait(-0.12, 0.12))
    patch.pigment += patch.inside(ring, 0.1) * trait(-0.4, 0.25)
    patch.tone += patch.line(ring, trait(0.01, 0.06)) * shine * trait(0.03, 0.6) * _uneven(patch, trait)


def _chloroplasts(patch: Patch, trait: Traits, half_width: float) -> None:
    radius, pigment, tone = trait(0.025, 0.055), trait(0, 0.9), trait(-0.25, 0.2)
    turns = trait.individual.uniform(0, 2 * np.pi, (12, 1, 1)).astype(np.float32)
    apart = (patch.along - 0.38 * np.cos(turns)) ** 2 + (patch.across - 0.72 * half_width * np.sin(turns)) ** 2
    grains = patch.inside(np.sqrt(apart.min(0)) - radius, 0.03)
    patch.pigment += grains * pigment
    patch.tone += grains * tone


def _bend(patch: Patch, trait: Traits) -> None:
    """No stoma is quite symmetrical."""
    curve, shear, taper = trait.individual.normal(0, [0.08, 0.06, 0.12]).tolist()
    patch.across = patch.across * (1 + taper * patch.along) + curve * patch.along**2
    patch.along = patch.along + shear * patch.across


def _uneven(patch: Patch, trait: Traits) -> np.ndarray:
    """Rims catch the light in some places more than in others."""
    a, b, c, d, phase = trait.individual.normal(0, [5, 5, 12, 12, 3]).tolist()
    waves = np.sin(a * patch.along + b * patch.across + phase) + 0.6 * np.sin(
        c * patch.along + d * patch.across - phase
    )
    return 1 + waves * trait(0.03, 0.42)
