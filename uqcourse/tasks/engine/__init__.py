"""A task's four steps: `definition`, `calling`, `judging` and `showing`. `exercise` joins them."""
