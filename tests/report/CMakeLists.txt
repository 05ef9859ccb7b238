fencepost_pytest(report FILES . --ignore test_browser.py --ignore test_install.py --ignore test_examples.py)
fencepost_pytest(report_examples FILES test_examples.py)
fencepost_pytest(report_browser FILES test_browser.py)
fencepost_pytest(install FILES test_install.py)
