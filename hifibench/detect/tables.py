"""Findings as a table, as CSV and as JSON. None of them gives a verdict."""

import json
from dataclasses import asdict, replace
from typing import Any

from ..render.spreadsheet import spreadsheet
from ..render.table import NULL, Cell, Table, number
from .findings import Finding, Findings, PersonTrack, Score

_UNCOUNTED = "This face is not part of the file's score, by the rule below."


def table(findings: Findings) -> Table:
    """A row for each file and detector, and under it the tracks, if there are several."""
    headings = [Cell(text) for text in ("File", "Detector", "Track", "Frames", "Score", "Log-odds")]
    headings += [Cell("Authentic items", "as high, %"), Cell("Count")] * bool(findings.calibration)
    sections: dict[object, list[list[Cell]]] = {}
    for finding in findings.rows:
        rows = [_file_row(finding)]
        rows += [_track_row(track) for track in finding.tracks if len(finding.tracks) > 1]
        sections.setdefault(finding.file, []).extend(row[: len(headings)] for row in rows)
    return Table("Detector scores", headings, list(sections.values()), findings.notes, labels=3)


def _file_row(finding: Finding) -> list[Cell]:
    marks = [finding.reason] if finding.reason else []
    score, log_odds = _score_cells(finding.score)
    share = [Cell(NULL, marks=marks if finding.score else ()), Cell("")]
    if own := finding.share:
        count = Cell(f"{own.as_high:,} of {own.total:,} {own.unit}", f"in {own.groups:,} groups")
        share = [number(own.percent, 1, own.interval), count]
    causes = [f"Frames left out: {cause}" for cause in dict.fromkeys(finding.skipped.values())]
    frames = f"{finding.frames_scored}/{len(finding.frames)}"
    return [
        Cell(str(finding.file)),
        Cell(finding.detector),
        Cell({0: "", 1: "1"}.get(len(finding.tracks), "all")),
        Cell(frames, marks=causes if finding.score else ()),
        score if finding.score else replace(score, marks=marks),
        log_odds,
        *share,
    ]


def _track_row(track: PersonTrack) -> list[Cell]:
    counts, blank = any(sighting.counts for sighting in track.sightings), Cell("")
    name = Cell(str(track.number), marks=() if counts else [_UNCOUNTED])
    frames = Cell(str(len(track.sightings)))
    return [blank, blank, name, frames, *_score_cells(track.score), blank, blank]


def _score_cells(score: Score | None) -> list[Cell]:
    value, log_odds = _scores(score).values()
    return [number(value, 3), number(log_odds, 2, sign="+")]


def _scores(score: Score | None) -> dict[str, float | None]:
    return {"score": score.value if score else None, "log_odds": score.log_odds if score else None}


def as_csv(findings: Findings) -> bytes:
    """A row for each file and detector. Excel needs the byte-order mark."""

    def cells(finding: Finding) -> dict[str, Cell]:
        score, log_odds = _score_cells(finding.score)
        share = finding.share
        calibrated = number(share.percent, 1, share.interval) if share else Cell(NULL)
        return {
            "file": Cell(str(finding.file)),
            "detector": Cell(finding.detector),
            "score": score,
            "log_odds": log_odds,
            "frames": number(len(finding.frames), 0),
            "frames_scored": number(finding.frames_scored, 0),
            "tracks": number(len(finding.tracks), 0),
            "track_scores": Cell(" ".join(f"{t.score.value:.6g}" for t in finding.tracks)),
            "reason": Cell(finding.reason or NULL),
            **({"percent_as_high": calibrated} if findings.calibration else {}),
        }

    rows = [cells(finding) for finding in findings.rows]
    body = [list(row.values()) for row in rows]
    return spreadsheet(Table("", [*map(Cell, rows[0])], [body], findings.notes)).encode("utf-8-sig")


def as_json(findings: Findings) -> bytes:
    records = [_record(finding, findings) for finding in findings.rows]
    return (json.dumps(records, indent=1, allow_nan=False) + "\n").encode()


def _record(finding: Finding, findings: Findings) -> dict[str, Any]:
    return {
        "file": str(finding.file),
        "detector": finding.detector,
        **_scores(finding.score),
        "reason": finding.reason,
        "calibration": finding.share and {"run": findings.calibration, **asdict(finding.share)},
        "frames": len(finding.frames),
        "frames_scored": finding.frames_scored,
        "skipped": [{"frame": n, "reason": cause} for n, cause in finding.skipped.items()],
        "notes": findings.notes,
        "tracks": [
            {
                "track": track.number,
                **_scores(track.score),
                "frames": [
                    {
                        "frame": one.frame,
                        **_scores(one.score),
                        "box": [round(side, 1) for side in one.face.box.tolist()],
                        "counts": one.counts,
                    }
                    for one in track.sightings
                ],
            }
            for track in finding.tracks
        ],
    }
