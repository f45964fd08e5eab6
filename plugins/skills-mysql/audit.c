#include "audit.h"

#include "repository.h"
#include "tables.h"

#include <cJSON.h>
#include <openssl/sha.h>
#include <stdlib.h>

enum { AUDIT_FORMAT = 1 };

static bool add_file(cJSON *files, const th_skill_file *file) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    char hex[sizeof digest * 2 + 1];
    if (!SHA256(file->bytes, file->size, digest))
        return false;
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(hex + i * 2, 3, "%02x", digest[i]);
    cJSON *entry = cJSON_AddObjectToObject(files, file->path);
    return cJSON_AddNumberToObject(entry, "size", (double)file->size) &&
           cJSON_AddStringToObject(entry, "sha256", hex);
}

/* The caller frees it. NULL without memory. */
static char *describe_files(const th_skill_draft *skill) {
    cJSON *files = cJSON_CreateObject();
    bool ok = true;
    for (size_t i = 0; ok && skill && i < skill->file_count; i++)
        ok = add_file(files, &skill->files[i]);
    char *text = ok ? cJSON_PrintUnformatted(files) : NULL;
    cJSON_Delete(files);
    return text;
}

bool record_change(database *db, const char *action, const char *name,
                   const th_skill_draft *skill) {
    char *files = describe_files(skill);
    if (!files) {
        th_fail(db->call, "there is no memory for the audit record");
        return false;
    }
    const char *user = th_user_id(db->call);
    bool ok =
        execute(db, th_format(db->call, "record the change in %s", db->audit),
                "INSERT INTO %s (format, changed_at, changed_by, db_user, action, "
                "skill_name, files_json) VALUES (%d, UTC_TIMESTAMP(6), %s, USER(), %s, %s, %s)",
                db->audit, AUDIT_FORMAT, user ? literal(db, user) : "USER()", literal(db, action),
                literal(db, name), literal(db, files));
    cJSON_free(files);
    return ok;
}

static bool print_change(void *out, MYSQL_ROW row, const unsigned long *lengths) {
    fwrite(row[0], 1, lengths[0], out);
    fputc('\n', out);
    return true;
}

static bool print_changes(database *db, const char *name, FILE *out) {
    table_shape shape;
    if (!inspect_table(db, db->audit, &shape))
        return false;
    return !shape.exists ||
           select_rows(db, "read the history", print_change, out,
                       "SELECT CONCAT_WS('  ', DATE_FORMAT(changed_at, '%%Y-%%m-%%dT%%TZ'), "
                       "changed_by, CONCAT(action, ' ', skill_name)) FROM %s "
                       "WHERE skill_name = %s ORDER BY id DESC",
                       db->audit, name ? literal(db, name) : "skill_name");
}

const char *read_history(th_call *call, const char *name) {
    char *lines = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&lines, &size);
    database db;
    bool ok = open_database(call, &db) && out && print_changes(&db, name, out);
    close_database(&db);
    if (!out || fclose(out) != 0)
        th_fail(call, "there is no memory for the history");
    const char *history = ok && lines ? th_format(call, "%s", lines) : NULL;
    free(lines);
    return history;
}
