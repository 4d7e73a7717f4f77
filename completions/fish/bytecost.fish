# Generated from `bytecost --help` by `make completions`.
complete -c bytecost -s w -l window -x -d 'size of a window (64K)'
complete -c bytecost -l low -x -d 'a window below this entropy is low (6.5)'
complete -c bytecost -s t -l dtype -x -a 'f16 bf16 f32 f64' -d 'read the lanes as this type (the one found)'
complete -c bytecost -s H -l http-header -x -d 'send \'Key: value\', or the lines of @file'
complete -c bytecost -s j -l jobs -x -d 'use at most N threads (one a CPU)'
complete -c bytecost -s h -l help -d 'print this help'
complete -c bytecost -s V -l version -d 'print the version'
