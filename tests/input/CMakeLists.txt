fencepost_pytest(jsonl FILES test_jsonl.py test_convert.py test_outputs.py test_limits.py)
fencepost_pytest(accelsim FILES test_accelsim.py test_accelsim_sync.py test_accelsim_files.py
                                test_accelsim_fixtures.py)
fencepost_pytest(accelsim_samples FILES test_accelsim_samples.py)
fencepost_pytest(input_threads THREADS FILES test_threads.py)
