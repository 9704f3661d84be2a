from pathlib import Path

FIRMWARE = Path(__file__).parents[2] / "firmware_config"
RELIEF = {
    "cause": "dry_air",
    "humidity_offset_pct": 16,
    "temperature_offset_c": -2,
    "light_offset_pct": -20,
    "shade_pct": 20,
    "lamp_offset_pct": 0,
    "min_vpd_kpa": 0.4,
    "vpd_limit_kpa": 1.6,
    "humidity_deficit_limit_g_m3": 11.5,
    "valid_for_s": 180,
}
