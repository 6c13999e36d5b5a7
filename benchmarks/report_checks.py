"""Two of the error report's promises, checked on sogou: precision targets and doubtful labels."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from harness import benchmark, newsbayes, scratch, share, table

TARGET, TARGETED = 0.98, ("财经", "IT")
FLIPPED, SEEDS = 0.05, (1, 2)


@benchmark(needs="sogou")
def targets(corpora: Path) -> str:
    """Thresholds chosen on the training file, and held against the test file."""
    with scratch() as workspace:
        lines = "".join(f'"{label}" = {TARGET}\n' for label in TARGETED)
        (workspace / "newsbayes.toml").write_text(f"[targets.precision]\n{lines}", "utf-8")
        newsbayes(workspace, "train", corpora / "sogou" / "train.parquet")
        report = _report(workspace, "evaluate", corpora / "sogou" / "test.parquet")
        outcomes = json.loads((report / "metrics.json").read_text("utf-8"))["targets"]
    rows = []
    for outcome in outcomes:
        if outcome["measure"] != "precision":
            continue
        value, low, high = (outcome["achieved"][key] for key in ("value", "low", "high"))
        rows.append(
            [
                outcome["label"],
                share(outcome["threshold"]) or "unreachable",
                share(outcome["before"]),
                f"{share(value)} ({share(low)} to {share(high)})",
                "yes" if outcome["reachable"] and high >= TARGET else "no",
                share(outcome["cost_before"]),
                share(outcome["cost_after"]),
            ]
        )
    precision = ["Precision without", "With (95% interval)", "Within sampling error"]
    return table(["Class", "Threshold", *precision, "Recall without", "With"], rows)


@benchmark(needs="sogou")
def doubts(corpora: Path) -> str:
    """How well the list of doubtful labels matches the labels that were flipped."""
    news, rows = pl.read_parquet(corpora / "sogou" / "train.parquet"), []
    with scratch() as folder:
        file = folder / "train.parquet"
        for seed in SEEDS:
            noisy = _flip(news, seed)
            noisy.write_parquet(file)  # the same path, so its labels replace the earlier ones
            report = _report(folder / "workspace", "train", file)
            listed = pl.read_parquet(report / "doubtful.parquet")
            is_flipped, places = noisy["label"] != news["label"], listed["position"] - 1
            assert noisy["label"].gather(places).equals(listed["label"])
            hits, flipped = is_flipped.gather(places).sum(), is_flipped.sum()
            shares = (hits / max(listed.height, 1), hits / flipped)
            rows.append([seed, flipped, listed.height, *(f"{value:.0%}" for value in shares)])
    header = ["Seed", "Flipped", "Listed", "Listed that were flipped", "Flipped that were found"]
    return table(header, rows)


def _report(workspace: Path, command: str, file: Path) -> Path:
    return Path(newsbayes(workspace, command, file).output["report"]).parent


def _flip(news: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Gives a share of the articles another class, drawn evenly from the others."""
    generator, classes = np.random.default_rng(seed), news["label"].unique().sort()
    index = news["label"].cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.int64)
    rows = generator.choice(news.height, round(FLIPPED * news.height), replace=False)
    index[rows] += generator.integers(1, len(classes), len(rows))
    return news.with_columns(label=classes.gather(index % len(classes)))
