/* An INSERT's run id has its number in the script, and a flow's script may be edited between two
 * attempts. So the flow's state notes which INSERT has committed under which number. */
#ifndef SLUICE_SQL_QUERY_INSERT_ORDER_H
#define SLUICE_SQL_QUERY_INSERT_ORDER_H

#include "sql/session.h"

typedef struct sql_placed_insert {
    int number;
    const char *target; /* The table, and the partition if it is named. */
    const char *digest;
} sql_placed_insert;

/* Fails if the INSERT has the number of another that has committed, or has itself committed under
 * another. Outside a flow, both calls do nothing. */
sl_status sql_order_check(const sql_session *session, sql_placed_insert insert, sl_error *err);
/* Just before its commit. */
sl_status sql_order_note(const sql_session *session, sql_placed_insert insert, sl_error *err);

#endif
