"""The second reader: a frozen pretrained encoder, for articles that the counts are unsure of."""
