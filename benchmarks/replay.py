"""Replay dated crawls as an operator would live them: score each without labels, then train.

Before the last crawl comes a night of shuffled labels, which is then withdrawn.
"""

from pathlib import Path

import polars as pl
from harness import benchmark, newsbayes, scratch, share, table


@benchmark(needs="baidu_daily")
def replay(corpora: Path) -> str:
    crawls = sorted((corpora / "baidu_daily").glob("*.parquet"))
    rows = []
    with scratch() as folder:
        workspace = folder / "workspace"
        newsbayes(workspace, "init")

        def night(name: str, news: pl.DataFrame, day: list[str]) -> dict:
            news.write_parquet(workspace / "inbox" / f"{name}-labelled.parquet")
            result = newsbayes(workspace, "train").output
            gate = result["gate"] or {}
            named = Path(gate["suspects"][0]["file"]).name if gate.get("reasons") else None
            before, after = gate.get("live_macro_f1"), gate.get("candidate_macro_f1")
            state = result["state"] + (f", naming {named}" if named else "")
            rows.append([name, *day, share(before), share(after), state])
            print(rows[-1], gate.get("reasons"), flush=True)
            return gate

        for crawl in crawls:
            news, day = pl.read_parquet(crawl), [""] * 5
            if crawl != crawls[0]:
                news.drop("label").write_parquet(workspace / "inbox" / crawl.name)
                scored = newsbayes(workspace, "score", "--date", crawl.stem[:10]).output
                drift = scored["drift"]
                measures = (
                    drift[name] for name in ("unseen_words", "class_shift", "mean_confidence")
                )
                day = [f"{scored['scored']:,}", *(f"{m:.2f}" for m in measures), scored["state"]]
            if crawl == crawls[-1]:
                shuffled = news.with_columns(pl.col("label").shuffle(seed=0))
                gate = night("shuffled", shuffled, [""] * 5)
                newsbayes(workspace, "withdraw", gate["suspects"][0]["withdraw_as"])
            night(crawl.stem, news, day)
    header = ["Crawl", "Scored", "Unseen words", "Class shift", "Confidence", "Day"]
    return table([*header, "Live F1", "Candidate F1", "Night"], rows)
