"""What our exports do to text for Excel's sake, and how the readers undo it."""

import re

FORMULA_START = r"^('*[=+\-@\t\r\n])"
"""Quotes are part of the pattern so that adding one can always be undone."""
_GUARDED = re.compile("'" + FORMULA_START.removeprefix("^"))
_CONTINUATION = re.compile(r"(.*) \(continued \d+\)")


def unguarded(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell


def continuation_name(column: str, number: int) -> str:
    """The name of a column that holds what does not fit into a cell of another."""
    return f"{column} (continued {number})"


def continued_column(name: str) -> str | None:
    match = _CONTINUATION.fullmatch(name)
    return match[1] if match else None


CHOICES_SHEET = "choices"
"""The hidden sheet behind a review's drop-down, which also marks a workbook as a review."""
GUIDE_SHEETS = {"en": "instructions", "zh": "填写说明"}
REVIEW_HEADERS = {
    "corrected_label": "更正类别",
    "confirmed": "确认无误",
    "predicted": "预测类别",
    "also_predicted": "其余类别",
    "confidence": "置信度",
    "runner_up": "次选类别",
    "given": "原标签",
    "suggested": "模型建议",
    "label": "现有标签",
    "why": "原因",
    "title": "标题",
    "body": "正文",
    "excerpt": "正文摘录",
    "url": "链接",
    "reprints": "转载篇数",
    "published_at": "发布时间",
    "source_id": "来源编号",
    "file": "文件",
    "position": "行号",
    "article_id": "文章编号",
    "model_version": "模型版本",
    "audit": "抽检批次",
}
"""A review's headers in Chinese. They are a file format, read in any language: not gettext's."""
