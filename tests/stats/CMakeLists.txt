fencepost_pytest(stats FILES test_stats.py test_formats.py)
fencepost_pytest(stats_reference THREADS FILES test_reference.py)
