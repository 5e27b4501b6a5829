"""A report of scores in the terminal."""

from rich.console import Console

from geovis_edge.cli.tables import figure, print_line, print_table
from geovis_edge.evaluation.report import Report, Spread
from geovis_edge.evaluation.scores import Scores

_COLUMNS = {
    "f1@10": "F1@10",
    "f1@25": "F1@25",
    "f1@50": "F1@50",
    "edit": "edit",
    "frame_accuracy": "frames",
    "segment_accuracy": "segments",
    "clip_accuracy": "clips",
    "target_accuracy": "targets",
}
_CLASS_HEADER = ("class", "F1@50", "precision", "recall", "true", "predicted", "most taken for")


def print_report(report: Report, console: Console | None = None) -> None:
    """Show the scores by group and by class, and last what a reader must know about them."""
    console = console or Console()
    people = {name: group.people for name, group in report.groups.items()}
    objects = {name: group.objects for name, group in report.groups.items()}
    for name, scores, groups, spreads in (
        ("People", report.people, people, report.people_over_groups),
        ("Objects", report.objects, objects, report.objects_over_groups),
    ):
        if scores.sequences:
            sizes = f"clips {report.clips:,}, sequences {scores.sequences:,}"
            print_line(console, f"{name}, in percent ({sizes}, frames {scores.frames:,})", "bold")
            _print_groups(console, scores, groups, spreads)
            print_line(console)
            _print_classes(console, scores)
            print_line(console)
    for note in report.notes:
        print_line(console, note, "yellow")


def _print_groups(
    console: Console, whole: Scores, groups: dict[str, Scores], spreads: dict[str, Spread]
) -> None:
    rows = [("all clips", whole.headline())]
    if len(groups) > 1:
        rows[:0] = [
            *((name, scores.headline()) for name, scores in groups.items()),
            ("mean", {key: spread.mean for key, spread in spreads.items()}),
            ("deviation", {key: spread.deviation for key, spread in spreads.items()}),
        ]
    cells = ([name, *(figure(figures.get(key)) for key in _COLUMNS)] for name, figures in rows)
    print_table(console, ("group", *_COLUMNS.values()), cells, "<" + ">" * len(_COLUMNS))


def _print_classes(console: Console, scores: Scores) -> None:
    guesses = [*scores.confusion.labels, "(no prediction)"]
    rows = []
    for i, (label, own) in enumerate(scores.classes.items()):
        frames = scores.confusion.frames[i]
        wrong, guess = max((n, guesses[j]) for j, n in enumerate(frames) if j != i)
        rows.append(
            [
                label,
                *map(figure, (own.f1[50], own.precision, own.recall)),
                str(own.true_count),
                str(own.predicted_count),
                f"{guess} {100 * wrong / sum(frames):.1f}" if wrong else "",
            ]
        )
    print_table(console, _CLASS_HEADER, rows, "<>>>>><")
    print_line(
        console,
        f"Mean error for a class in a sequence: {scores.count_error:.2f} in count,"
        f" {scores.duration_error:.2f} s in duration.",
    )
    if scores.stray_seconds:
        print_line(
            console,
            f"The figures above leave out unlabelled time, of which {scores.stray_seconds:,.1f} s"
            f" got a label. With it, F1@50 is {scores.strict_f1:.1f}, and there are"
            f" {scores.segment_ratio:.2f} segments for each true one.",
        )
