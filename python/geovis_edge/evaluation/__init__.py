"""Scores of timelines against labels, and summaries of timelines."""

from geovis_edge.evaluation.label_check import LabelCheck, check_labels
from geovis_edge.evaluation.protocol import evaluate
from geovis_edge.evaluation.report import Report, score_clips, score_groups
from geovis_edge.evaluation.summary import Summary, summarize

__all__ = [
    "LabelCheck",
    "Report",
    "Summary",
    "check_labels",
    "evaluate",
    "score_clips",
    "score_groups",
    "summarize",
]
