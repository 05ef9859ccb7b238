fencepost_pytest(recordings THREADS FILES test_fixtures.py test_version_1.py)
fencepost_pytest(shared_recordings FILES test_shared.py)
fencepost_pytest(mutations FILES test_mutations.py)
