"""A physiologist's tables from pictures: the Python API, which `stomata analyze` uses too. See docs/tables.md."""

from agent.core.errors import StomataError
from agent.tables.analysing import analyze
from agent.tables.coco import pores_as_coco
from agent.tables.conductance import conductance
from agent.tables.kinetics import Kinetics, fit_kinetics
from agent.tables.result import Result

__all__ = ["Kinetics", "Result", "StomataError", "analyze", "conductance", "fit_kinetics", "pores_as_coco"]
