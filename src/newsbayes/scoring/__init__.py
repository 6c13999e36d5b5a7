"""The steps that classify articles and hand the classes back."""
