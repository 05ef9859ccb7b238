fencepost_pytest(rules)
