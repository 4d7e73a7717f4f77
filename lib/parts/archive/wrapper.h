#ifndef PARTS_WRAPPER_H
#define PARTS_WRAPPER_H

/* The last name in the address of a compressed file, without its suffix. The caller frees it. */
char *wrapper_part_name(const char *address);

#endif
