"""Each parameter, declared once with its default, rule and help; and the answer to a wrong keyword."""
