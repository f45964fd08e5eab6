/* The record of who changed what, and when. docs/mysql.md describes its format. */
#ifndef MYSQL_AUDIT_H
#define MYSQL_AUDIT_H

#include "database.h"

#define AUDIT_COLUMNS                                                                      \
    "id BIGINT NOT NULL AUTO_INCREMENT, format SMALLINT NOT NULL, "                        \
    "changed_at DATETIME(6) NOT NULL, changed_by VARCHAR(255) NOT NULL, "                  \
    "db_user VARCHAR(400) NOT NULL, action VARCHAR(16) NOT NULL, "                         \
    "skill_name VARCHAR(255) COLLATE utf8mb4_bin NOT NULL, files_json LONGTEXT NOT NULL, " \
    "PRIMARY KEY (id), KEY (skill_name)"

/* Call it inside the change's transaction. `skill` is NULL for a removal. */
bool record_change(database *db, const char *action, const char *name, const th_skill_draft *skill);

#endif
