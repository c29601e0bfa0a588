// printf and failed assertions, on the C library. The records are those of
// `lockstep_module::print`.

#include "types.h"

int printf(const char *format, ...);
int fflush(void *stream);
int write(int file, const void *bytes, u64 size);
_Noreturn void abort(void);

struct arguments {
    const u64 *next, *end;
};

static int is_among(char wanted, const char *letters) {
    for (; *letters; letters++)
        if (*letters == wanted)
            return 1;
    return 0;
}

// The tag of the next argument, which its elements follow; null if there is none.
static const u64 *take(struct arguments *rest) {
    const u64 *tag = rest->next;
    if (tag == rest->end)
        return 0;
    rest->next += 1 + (u32)*tag;
    return tag;
}

static int number(const char **text, struct arguments *rest) {
    if (**text == '*') {
        const u64 *argument = take(rest);
        ++*text;
        return argument ? (int)argument[1] : 0;
    }
    int value = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        value = value < 1 << 20 ? 10 * value + **text - '0' : value;
    return value;
}

// Prints `%[flags][width][.precision][vN][length]letter`, an element at a time.
static int convert(const char **text, struct arguments *rest) {
    char format[16], *end = format;
    *end++ = '%';
    for (; is_among(**text, "-+ #0"); ++*text)
        if (end < format + 8)
            *end++ = **text;
    int width = number(text, rest), precision = -1, length = 1, bits = 32;
    if (**text == '.')
        ++*text, precision = number(text, rest);
    if (**text == 'v')
        ++*text, length = number(text, rest), bits = 64;
    for (int is_short = 0; is_among(**text, "hlzjt"); is_short = *(*text)++ == 'h')
        bits = **text == 'h' ? 16 >> is_short : 64 >> is_short;

    const char letter = **text;
    const int is_integer = is_among(letter, "diouxX"), is_real = is_among(letter, "fFeEgGaA");
    const u64 *argument = take(rest);
    if (!(is_integer || is_real || is_among(letter, "csp")) || !argument ||
        (u32)*argument < (u32)length || is_real != (*argument >> 32 == 0) ||
        (letter == 's' && *argument >> 32 != 64))
        return -1;
    ++*text;
    *end++ = '*', *end++ = '.', *end++ = '*';
    if (is_integer)
        *end++ = 'l', *end++ = 'l';
    *end++ = letter, *end = 0;

    const int unused = 64 - (*argument >> 32 < (u64)bits ? (int)(*argument >> 32) : bits);
    for (int i = 0; i < length; i++) {
        u64 word = argument[1 + i];
        if (is_integer)
            word = is_among(letter, "di") ? (u64)((i64)(word << unused) >> unused)
                                          : word << unused >> unused;
        if (i > 0)
            printf(",");
        if (is_real)
            printf(format, width, precision, __builtin_bit_cast(double, word));
        else
            printf(format, width, precision, word);
    }
    return 0;
}

static int print(const char *text, const u64 *record) {
    struct arguments rest = {record + 1, record + *record / 8};
    while (*text) {
        int plain = 0;
        while (text[plain] && text[plain] != '%')
            plain++;
        const int is_escape = text[plain] && text[plain + 1] == '%';
        printf("%.*s", plain + is_escape, text);
        text += plain + 2 * is_escape;
        if (!is_escape && *text && (text++, convert(&text, &rest)) != 0)
            return -1;
    }
    return 0;
}

// `stderr` is a different symbol in each C library.
static void say(const char *text) {
    u64 size = 0;
    while (text && text[size])
        size++;
    write(2, text, size);
}

static void say_number(u64 value, const char *after) {
    char digits[24], *first = digits + 23;
    *first = 0;
    do
        *--first = '0' + value % 10;
    while (value /= 10);
    say(first), say(after);
}

static _Noreturn void fail(const u64 *report) {
    say((const char *)report[1]), say(":"), say_number(report[2], ": ");
    say((const char *)report[3]), say(": global id: [");
    for (int i = 0; i < 6; i++)
        say_number(report[4 + i], i == 2 ? "], local id: [" : i == 5 ? "] Assertion `" : ",");
    say((const char *)report[0]), say("` failed.\n");
    fflush(0);
    abort();
}

// The lock keeps the pieces of one message together.
i64 lockstep_serve(void *state, u64 service, const void *first, const u64 *second) {
    static int is_busy;
    while (__atomic_exchange_n(&is_busy, 1, __ATOMIC_ACQUIRE)) {
    }
    if (service != 0)
        fail(first);
    int answer = print(first, second);
    __atomic_store_n(&is_busy, 0, __ATOMIC_RELEASE);
    return answer;
}
