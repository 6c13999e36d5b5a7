"""The tasks that label given files. They are apart so that `score --output` imports little."""

from newsbayes.scoring.predict import label, read_given
from newsbayes.tasks.step import Step

READ = Step("read", read_given)
LABEL = Step("score", label, "part {item.number}: {item.texts.height:,} rows")
