"""Pore outlines, for tools that read COCO."""

from collections.abc import Iterable
from typing import Any

from agent.core.analysis import State
from agent.tables.result import Result
from agent.vision.overlay import numbers

GRADES = State.CLOSED, State.SOPEN, State.MOPEN, State.LOPEN


def pores_as_coco(results: Iterable[Result]) -> dict[str, Any]:
    """One polygon for each measured pore, with its grade as the category. A shut pore is a line, with no area."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, result in enumerate(results, 1):
        width, height = result.size
        extras = {"page": result.page, "um_per_px": result.um_per_px, "status": result.analysis.status.value}
        images.append({"id": image_id, "file_name": str(result.image), "width": width, "height": height} | extras)
        for number, stoma in zip(numbers(result.analysis), result.analysis.stomata, strict=True):
            if stoma.pore:
                outline = stoma.pore.outline()
                xs, ys = zip(*outline, strict=True)
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": image_id,
                        "category_id": GRADES.index(stoma.state) + 1,
                        "segmentation": [[value for point in outline for value in point]],
                        "bbox": [min(xs), min(ys), round(max(xs) - min(xs), 1), round(max(ys) - min(ys), 1)],
                        "area": stoma.pore.area_px2,
                        "iscrowd": 0,
                        "score": stoma.score,
                        "attributes": {"number": number, "openness": stoma.openness},
                    }
                )
    categories = [
        {"id": number, "name": grade.value, "supercategory": "pore"} for number, grade in enumerate(GRADES, 1)
    ]
    return {
        "info": {"description": "Model-labelled pores"},
        "images": images,
        "annotations": annotations,
        "categories": categories,
    }
