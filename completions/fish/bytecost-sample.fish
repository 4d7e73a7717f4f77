# Generated from `bytecost-sample --help` by `make completions`.
complete -c bytecost-sample -l size -x -d 'length of the artifact (8M)'
complete -c bytecost-sample -l width -x -d 'of the image, in pixels; needs --height'
complete -c bytecost-sample -l height -x -d 'of the image, in pixels; needs --width'
complete -c bytecost-sample -l seed -x -d 'choose other random content (0)'
complete -c bytecost-sample -s h -l help -d 'print this help'
complete -c bytecost-sample -s V -l version -d 'print the version'
complete -c bytecost-sample -f -a 'artifact model compiled gradient noise repeat solid screenshot blob blocks document plaid poster'
