#include "parts/encoding/pickle.h"

#include <inttypes.h>
#include <stdlib.h>

enum action {
    INVALID,
    NOTHING,
    PROTOCOL,
    STOP,
    PUSH,
    PUSH_TRUE,
    MARK,
    POP,
    DUPLICATE,
    GET,
    PUT,
    MEMOIZE,
    MAKE,
    APPEND,
    SET,
    GLOBAL,
    STACK_GLOBAL,
    CALL,
    INSTANCE,
    BUILD
};

/* How an opcode's argument is written: as so many bytes, or so many that count the rest. */
enum form { NO_ARGUMENT, UNSIGNED, SIGNED, COUNTED, LINE };

enum { TO_MARK = 255 };

static const struct opcode {
    uint8_t action;
    uint8_t kind;  /* of the value that it makes */
    uint8_t taken; /* from the stack, or TO_MARK */
    uint8_t form, size;
} opcodes[256] = {
    [0x80] = {PROTOCOL, .form = UNSIGNED, .size = 1},
    [0x95] = {NOTHING, .form = UNSIGNED, .size = 8}, /* FRAME */
    [0x98] = {.action = NOTHING},                    /* READONLY_BUFFER */
    ['.'] = {STOP, .taken = 1},

    ['N'] = {.action = PUSH},
    [0x97] = {.action = PUSH},                    /* NEXT_BUFFER */
    [0x82] = {PUSH, .form = UNSIGNED, .size = 1}, /* EXT1 */
    [0x83] = {PUSH, .form = UNSIGNED, .size = 2},
    [0x84] = {PUSH, .form = UNSIGNED, .size = 4},
    ['G'] = {PUSH, .form = UNSIGNED, .size = 8}, /* BINFLOAT */
    ['F'] = {PUSH, .form = LINE},
    ['P'] = {PUSH, .form = LINE}, /* PERSID */
    [0x88] = {PUSH_TRUE, .kind = VALUE_NUMBER},
    [0x89] = {PUSH, .kind = VALUE_NUMBER},
    ['K'] = {PUSH, VALUE_NUMBER, 0, UNSIGNED, 1},
    ['M'] = {PUSH, VALUE_NUMBER, 0, UNSIGNED, 2},
    ['J'] = {PUSH, VALUE_NUMBER, 0, SIGNED, 4},
    [0x8a] = {PUSH, VALUE_NUMBER, 0, COUNTED, 1}, /* LONG1 */
    [0x8b] = {PUSH, VALUE_NUMBER, 0, COUNTED, 4},
    ['I'] = {PUSH, VALUE_NUMBER, .form = LINE},
    ['L'] = {PUSH, VALUE_NUMBER, .form = LINE},
    ['S'] = {PUSH, VALUE_STRING, .form = LINE},
    ['V'] = {PUSH, VALUE_STRING, .form = LINE},
    ['U'] = {PUSH, VALUE_STRING, 0, COUNTED, 1},
    ['T'] = {PUSH, VALUE_STRING, 0, COUNTED, 4},
    [0x8c] = {PUSH, VALUE_STRING, 0, COUNTED, 1}, /* SHORT_BINUNICODE */
    ['X'] = {PUSH, VALUE_STRING, 0, COUNTED, 4},
    [0x8d] = {PUSH, VALUE_STRING, 0, COUNTED, 8},
    ['C'] = {PUSH, VALUE_STRING, 0, COUNTED, 1}, /* SHORT_BINBYTES */
    ['B'] = {PUSH, VALUE_STRING, 0, COUNTED, 4},
    [0x8e] = {PUSH, VALUE_STRING, 0, COUNTED, 8},
    [0x96] = {PUSH, VALUE_STRING, 0, COUNTED, 8}, /* BYTEARRAY8 */

    ['('] = {.action = MARK},
    ['0'] = {POP, .taken = 1},
    ['1'] = {POP, .taken = TO_MARK},
    ['2'] = {.action = DUPLICATE},
    ['g'] = {GET, .form = LINE},
    ['h'] = {GET, .form = UNSIGNED, .size = 1},
    ['j'] = {GET, .form = UNSIGNED, .size = 4},
    ['p'] = {PUT, .form = LINE},
    ['q'] = {PUT, .form = UNSIGNED, .size = 1},
    ['r'] = {PUT, .form = UNSIGNED, .size = 4},
    [0x94] = {.action = MEMOIZE},

    [')'] = {MAKE, VALUE_TUPLE, .taken = 0},
    [0x85] = {MAKE, VALUE_TUPLE, .taken = 1},
    [0x86] = {MAKE, VALUE_TUPLE, .taken = 2},
    [0x87] = {MAKE, VALUE_TUPLE, .taken = 3},
    ['t'] = {MAKE, VALUE_TUPLE, .taken = TO_MARK},
    [']'] = {MAKE, VALUE_LIST, .taken = 0},
    ['l'] = {MAKE, VALUE_LIST, .taken = TO_MARK},
    [0x8f] = {MAKE, VALUE_LIST, .taken = 0},       /* EMPTY_SET */
    [0x91] = {MAKE, VALUE_LIST, .taken = TO_MARK}, /* FROZENSET */
    ['}'] = {MAKE, VALUE_DICT, .taken = 0},
    ['d'] = {MAKE, VALUE_DICT, .taken = TO_MARK},
    ['Q'] = {MAKE, VALUE_PERSISTENT, .taken = 1},
    ['a'] = {APPEND, .taken = 1},
    ['e'] = {APPEND, .taken = TO_MARK},
    [0x90] = {APPEND, .taken = TO_MARK}, /* ADDITEMS */
    ['s'] = {SET, .taken = 2},
    ['u'] = {SET, .taken = TO_MARK},

    ['c'] = {GLOBAL, .form = LINE},
    [0x93] = {STACK_GLOBAL, .taken = 2},
    ['R'] = {CALL, .taken = 2},
    [0x81] = {CALL, .taken = 2}, /* NEWOBJ */
    [0x92] = {CALL, .taken = 3},
    ['i'] = {INSTANCE, .taken = TO_MARK, .form = LINE},
    ['o'] = {INSTANCE, .taken = TO_MARK},
    ['b'] = {BUILD, .taken = 1},
};

struct machine {
    struct pickle *pickle;
    struct container *container;
    uint64_t at;
    struct buffer stack, marks, memo;
};

/* The values that an opcode has taken off the stack. They stay valid until the next push. */
struct operands {
    const struct value *values;
    size_t count;
};

static size_t count_of(const struct buffer *values)
{
    return values->size / sizeof(struct value);
}

static void keep(struct machine *machine, struct buffer *buffer, const void *thing, size_t size)
{
    if (container_limit(machine->container, buffer->size / size + 1, PICKLE_OBJECT_LIMIT,
                        "objects in a pickle"))
        container_check(machine->container, buffer_append(buffer, thing, size));
}

static void push(struct machine *machine, struct value value)
{
    if (container_limit(machine->container, count_of(&machine->stack) + 1, PICKLE_STACK_LIMIT,
                        "values on a pickle's stack"))
        keep(machine, &machine->stack, &value, sizeof value);
}

static struct operands take(struct machine *machine, size_t count)
{
    static struct value none[2];
    size_t height = count_of(&machine->stack);

    if (count == TO_MARK && machine->marks.size) {
        machine->marks.size -= sizeof(size_t);
        count = height - *(size_t *)((char *)machine->marks.data + machine->marks.size);
    } else if (count == TO_MARK) {
        count = SIZE_MAX;
    }
    if (count > height)
        container_damage(machine->container,
                         "its pickle takes more than its stack has, before byte %" PRIu64,
                         machine->at);
    if (count > height || !count)
        return (struct operands){none, 0};
    machine->stack.size -= count * sizeof(struct value);
    return (struct operands){(struct value *)machine->stack.data + height - count, count};
}

static struct value top(struct machine *machine)
{
    struct operands operands = take(machine, 1);

    machine->stack.size += operands.count * sizeof(struct value);
    return operands.count ? *operands.values : (struct value){0};
}

static struct value read_line(struct machine *machine)
{
    struct value line = {VALUE_STRING, .data = machine->at};

    while (number_at(machine->container, machine->at++, 1) != '\n' && !machine->container->failed)
        container_limit(machine->container, ++line.size, NAME_LIMIT,
                        "bytes in a line of its pickle");
    return line;
}

static uint64_t signed_at(struct container *container, uint64_t at, size_t size)
{
    uint64_t sign = size ? UINT64_C(1) << (8 * size - 1) : 0;

    return (number_at(container, at, size) ^ sign) - sign;
}

static struct value read_argument(struct machine *machine, const struct opcode *opcode)
{
    struct container *container = machine->container;
    uint64_t at = machine->at;

    if (opcode->form == LINE) {
        struct value line = read_line(machine);

        return opcode->kind == VALUE_STRING
                   ? line
                   : (struct value){opcode->kind,
                                    .data = strtoull(pickle_text(machine->pickle, line), NULL, 10)};
    }
    uint64_t number = opcode->form == SIGNED ? signed_at(container, at, opcode->size)
                                             : number_at(container, at, opcode->size);
    machine->at = at += opcode->size;
    if (opcode->form != COUNTED ||
        !container_holds(container, at, number, "a string in its pickle"))
        return (struct value){opcode->kind, .data = number};
    machine->at += number;
    if (number > (opcode->kind == VALUE_NUMBER ? 8 : NAME_LIMIT))
        return (struct value){0};
    return opcode->kind == VALUE_NUMBER
               ? (struct value){VALUE_NUMBER, .data = signed_at(container, at, (size_t)number)}
               : (struct value){VALUE_STRING, (uint32_t)number, at};
}

static void add_item(struct machine *machine, struct value owner, struct value key,
                     struct value value)
{
    struct pickle *pickle = machine->pickle;
    struct node *node = pickle_node(pickle, owner);

    keep(machine, &pickle->items, &(struct item){key, value, 0}, sizeof(struct item));
    if (!node || machine->container->failed)
        return;
    uint32_t number = (uint32_t)(pickle->items.size / sizeof(struct item));
    *(node->last ? &((struct item *)pickle->items.data)[node->last - 1].next : &node->first) =
        number;
    node->last = number;
}

/* The first item of a list may be the key of a pair. */
static void append(struct machine *machine, struct value owner, struct operands operands)
{
    struct node *node = pickle_node(machine->pickle, owner);

    for (size_t i = 0; node && i < operands.count; i++, node->length++) {
        node->scalars += operands.values[i].kind < VALUE_TUPLE;
        if (owner.kind == VALUE_TUPLE || !node->length || operands.values[i].kind >= VALUE_STRING)
            add_item(machine, owner, (struct value){VALUE_NUMBER, .data = node->length},
                     operands.values[i]);
    }
}

static void set(struct machine *machine, struct value owner, struct operands operands)
{
    struct node *node = pickle_node(machine->pickle, owner);

    for (size_t i = 0; node && i + 1 < operands.count; i += 2) {
        node->scalars += operands.values[i + 1].kind < VALUE_TUPLE;
        if (machine->pickle->keeps_all || operands.values[i + 1].kind >= VALUE_TUPLE)
            add_item(machine, owner, operands.values[i], operands.values[i + 1]);
    }
}

static struct value make(struct machine *machine, uint32_t kind, struct operands operands)
{
    struct buffer *nodes = &machine->pickle->nodes;
    struct value made = {kind, .data = nodes->size / sizeof(struct node)};

    keep(machine, nodes, &(struct node){0}, sizeof(struct node));
    if (machine->container->failed)
        return (struct value){0};
    (kind == VALUE_DICT ? set : append)(machine, made, operands);
    return made;
}

static struct value call(struct machine *machine, struct value maker, struct value arguments)
{
    struct value made = make(machine, VALUE_OBJECT, (struct operands){0});

    if (made.kind == VALUE_OBJECT)
        pickle_node(machine->pickle, made)->maker = maker;
    add_item(machine, made, (struct value){.kind = VALUE_ARGUMENTS}, arguments);
    return made;
}

static struct value as_global(struct value name)
{
    name.kind = name.kind == VALUE_STRING ? VALUE_GLOBAL : VALUE_OTHER;
    return name;
}

static void memoize(struct machine *machine, uint64_t place)
{
    if (!container_limit(machine->container, place + (place < UINT64_MAX), PICKLE_OBJECT_LIMIT,
                         "objects in a pickle"))
        return;
    while (count_of(&machine->memo) <= place && !machine->container->failed)
        keep(machine, &machine->memo, &(struct value){0}, sizeof(struct value));
    if (!machine->container->failed)
        ((struct value *)machine->memo.data)[place] = top(machine);
}

static void act(struct machine *machine, const struct opcode *opcode, struct value argument,
                struct operands operands)
{
    size_t height = count_of(&machine->stack);

    switch (opcode->action) {
    case PUSH_TRUE:
    case PUSH:
        argument.data += opcode->action == PUSH_TRUE;
        push(machine, argument);
        break;
    case MARK:
        if (container_limit(machine->container, machine->marks.size / sizeof height + 1,
                            PICKLE_STACK_LIMIT, "values on a pickle's stack"))
            keep(machine, &machine->marks, &height, sizeof height);
        break;
    case DUPLICATE:
        push(machine, top(machine));
        break;
    case GET:
        if (argument.data < count_of(&machine->memo))
            push(machine, ((struct value *)machine->memo.data)[argument.data]);
        else
            container_damage(machine->container,
                             "its pickle refers to an object that it never made");
        break;
    case PUT:
    case MEMOIZE:
        memoize(machine, opcode->action == PUT ? argument.data : count_of(&machine->memo));
        break;
    case MAKE:
        push(machine, make(machine, opcode->kind, operands));
        break;
    case APPEND:
    case SET:
        (opcode->action == SET ? set : append)(machine, top(machine), operands);
        break;
    case GLOBAL:
        push(machine, as_global(read_line(machine)));
        break;
    case STACK_GLOBAL:
        push(machine, as_global(operands.values[1]));
        break;
    case CALL:
        push(machine, call(machine, operands.values[0], operands.values[1]));
        break;
    case INSTANCE:
        argument = opcode->form == LINE ? as_global(read_line(machine)) : (struct value){0};
        push(machine, call(machine, argument, make(machine, VALUE_TUPLE, operands)));
        break;
    case BUILD:
        add_item(machine, top(machine), (struct value){.kind = VALUE_STATE}, operands.values[0]);
        break;
    default:
        break;
    }
}

struct value pickle_read(struct pickle *pickle, uint64_t *at)
{
    struct container *container = pickle->container;
    struct machine machine = {pickle, container, .at = *at};
    struct value result = {0};

    while (container_limit(container, ++pickle->steps, PICKLE_STEP_LIMIT, "opcodes in a pickle") &&
           container_limit(container, machine.at - *at, PICKLE_LIMIT, "bytes of pickle")) {
        const struct opcode *opcode = &opcodes[number_at(container, machine.at++, 1)];
        struct value argument = read_argument(&machine, opcode);
        struct operands operands = take(&machine, opcode->taken);

        if (opcode->action == INVALID || (opcode->action == PROTOCOL && argument.data > 5))
            container_damage(container,
                             "its pickle has an unknown opcode or protocol before byte %" PRIu64,
                             machine.at);
        if (container->failed)
            break;
        if (opcode->action == STOP) {
            result = operands.values[0];
            break;
        }
        act(&machine, opcode, argument, operands);
    }
    *at = machine.at;
    buffer_free(&machine.stack);
    buffer_free(&machine.marks);
    buffer_free(&machine.memo);
    return result;
}

void pickle_free(struct pickle *pickle)
{
    buffer_free(&pickle->nodes);
    buffer_free(&pickle->items);
}

struct node *pickle_node(const struct pickle *pickle, struct value value)
{
    return value.kind >= VALUE_TUPLE ? (struct node *)pickle->nodes.data + value.data : NULL;
}

static const struct item *item_numbered(const struct pickle *pickle, uint32_t number)
{
    return number ? (struct item *)pickle->items.data + number - 1 : NULL;
}

const struct item *pickle_first(const struct pickle *pickle, struct value value)
{
    return item_numbered(pickle, value.kind >= VALUE_TUPLE ? pickle_node(pickle, value)->first : 0);
}

const struct item *pickle_next(const struct pickle *pickle, const struct item *item)
{
    return item_numbered(pickle, item->next);
}

struct value pickle_at(const struct pickle *pickle, struct value value, size_t place)
{
    const struct item *item = pickle_first(pickle, value);

    while (item && place--)
        item = pickle_next(pickle, item);
    return item ? item->value : (struct value){0};
}

const char *pickle_text(const struct pickle *pickle, struct value value)
{
    return value.kind == VALUE_STRING || value.kind == VALUE_GLOBAL
               ? text_at(pickle->container, value.data, value.size)
               : "";
}
