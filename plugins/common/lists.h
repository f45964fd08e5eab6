/* Lists of words, in a call's memory. */
#ifndef PLUGINS_LISTS_H
#define PLUGINS_LISTS_H

#include <toolhost/plugin.h>

/* All zeroes is empty. `items` ends with NULL. */
typedef struct {
    const char **items;
    size_t count, capacity;
} words;

__attribute__((unused)) static void add_word(th_call *call, words *list, const char *word) {
    if (list->count + 1 >= list->capacity) {
        const char **items = th_alloc(call, (list->capacity * 2 + 16) * sizeof *items);
        if (!items)
            return;
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        *list = (words){items, list->count, list->capacity * 2 + 16};
    }
    list->items[list->count++] = word;
}

#define ADD_WORDS(call, list, ...)                                                             \
    for (const char *const *word_ = (const char *const[]){__VA_ARGS__, NULL}; *word_; word_++) \
    add_word(call, list, *word_)

/* The items between these separators, without the spaces around them. `text` may be NULL. */
__attribute__((unused)) static words split_list(th_call *call, const char *text,
                                                const char *separators) {
    words list = {0};
    while (text && *(text += strspn(text, " \t"))) {
        size_t whole = strcspn(text, separators), length = whole;
        while (length && strchr(" \t", text[length - 1]))
            length--;
        if (length)
            add_word(call, &list, th_format(call, "%.*s", (int)length, text));
        text += whole + (text[whole] != '\0');
    }
    return list;
}

#endif
