"""The tables that a model version keeps beside its arrays."""

VOCABULARY = "vocabulary.parquet"  # view, term, df, count, key
TRAINING = "training.parquet"  # article_id, label, file_id, sketch
OUT_OF_FOLD = "out_of_fold.parquet"  # article_id, fold, label, predicted, confidence
