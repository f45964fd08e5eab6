#include "base/list.h"

#include <string.h>

void th_list_add(th_list *list, const void *item) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? list->capacity * 2 : 4;
        list->items = th_realloc(list->items, list->capacity, sizeof(void *));
    }
    list->items[list->count++] = (void *)item;
}

void th_list_remove(th_list *list, const void *item) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] != item)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

bool th_list_has(const th_list *list, const void *item) {
    TH_EACH (const void, other, list)
        if (other == item)
            return true;
    return false;
}

bool th_list_has_text(const th_list *list, const char *text) {
    TH_EACH (const char, item, list)
        if (strcmp(item, text) == 0)
            return true;
    return false;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(void *const *)a, *(void *const *)b);
}

void th_list_sort_texts(th_list *list) {
    if (list->count)
        qsort(list->items, list->count, sizeof(void *), compare_texts);
}

void th_list_free(th_list *list) {
    free(list->items);
    *list = (th_list){0};
}

void th_list_free_all(th_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    th_list_free(list);
}
