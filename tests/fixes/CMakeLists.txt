fencepost_pytest(fixes FILES test_cures.py test_recordings.py test_further_advice.py)
fencepost_pytest(fixes_in_source FILES test_sources.py)
