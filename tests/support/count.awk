# Sums up TAP files. A test that was planned and never ran has failed.
/^1\.\.[0-9]+$/ { planned += substr($0, 4) }
/^ok / { if (/ # skip/) skipped++; else passed++ }
END {
    failed = planned - passed - skipped
    if (skipped) print skipped " skipped"
    printf "%d passed, %d failed\n", passed, failed
    exit failed || !passed
}
