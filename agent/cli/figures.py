"""Shows how well a model did."""

from collections.abc import Mapping

NAMES = {
    "map50": "mAP50",
    "map50_95": "mAP50-95",
    "state_map50": "mAP50 by state",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "count_error": "count error",
    "state_accuracy": "open/closed accuracy",
    "ratio_error": "ratio error",
}


def shown(figure: object) -> str:
    return f"{figure:.3f}" if isinstance(figure, float) else "-" if figure is None else str(figure)


def print_figures(title: str, columns: Mapping[str, Mapping[str, float | None]]) -> None:
    print(f"{title:32}{''.join(f'{heading:>9}' for heading in columns)}".rstrip())
    for key, name in NAMES.items():
        print(f"  {name:30}" + "".join(f"{shown(figures[key]):>9}" for figures in columns.values()))
