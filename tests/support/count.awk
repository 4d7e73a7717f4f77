# Sums up TAP files. A test that was planned and never ran has failed.
/^1\.\.[0-9]+$/ { planned += substr($0, 4) }
/^ok / { if (/ # skip/) skipped++; else passed++ }
END {
    failed = planned - passed - skipped
    printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
    exit failed || !passed
}
