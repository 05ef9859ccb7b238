/* Reads the integers that make up most of a text trace. Each function returns where the digits end, or NULL if there
 * are none or they do not fit in 64 bits. */
#ifndef FP_LIB_IO_DIGITS_H
#define FP_LIB_IO_DIGITS_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For each byte, its value as a hexadecimal digit plus 1, or 0. */
extern const uint8_t fp_hex_digits[256];

static inline bool fp_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool fp_has_hex_prefix(const char *at)
{
    return at[0] == '0' && (at[1] | 0x20) == 'x';
}

static inline const char *fp_scan_decimal(const char *at, uint64_t *value)
{
    if (!fp_is_digit(*at))
        return NULL;
    uint64_t sum = 0;
    for (; fp_is_digit(*at); at++) {
        unsigned digit = (unsigned)(*at - '0');
        if (sum >= UINT64_MAX / 10 && (sum > UINT64_MAX / 10 || digit > UINT64_MAX % 10))
            return NULL;
        sum = sum * 10 + digit;
    }
    *value = sum;
    return at;
}

static inline const char *fp_scan_hex(const char *at, uint64_t *value)
{
    const char *start = at;
    uint64_t sum = 0;
    for (unsigned digit; (digit = fp_hex_digits[(unsigned char)*at]); at++)
        sum = sum * 16 + digit - 1;
    *value = sum;
    while (at - start > 16 && *start == '0')
        start++;
    return at == start || at - start > 16 ? NULL : at;
}

/* Hexadecimal after 0x, else decimal. */
static inline const char *fp_scan_integer(const char *at, uint64_t *value)
{
    return fp_has_hex_prefix(at) ? fp_scan_hex(at + 2, value) : fp_scan_decimal(at, value);
}

#endif
