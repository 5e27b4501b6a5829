"""Pictures of results. Each `plot_*` function returns a matplotlib figure."""
