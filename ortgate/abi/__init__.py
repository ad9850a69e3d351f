"""What upstream declares: records, real headers, and the probe that measures both."""
