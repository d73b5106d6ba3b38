"""The playground, and the explanation of one point's forces."""
