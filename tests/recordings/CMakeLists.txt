fencepost_pytest(recordings THREADS FILES test_fixtures.py)
fencepost_pytest(shared_recordings FILES test_shared.py)
fencepost_pytest(mutations FILES test_mutations.py)
