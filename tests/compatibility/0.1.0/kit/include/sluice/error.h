/* Errors: the origin names the cause, each layer adds its own facts, the top prints once. */
#ifndef SLUICE_ERROR_H
#define SLUICE_ERROR_H

#define SL_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/* A status is a class to act on; the message is for people. */
typedef enum sl_status {
    SL_OK,
    SL_CONFIG,    /* The job, a schema or a credential is wrong. */
    SL_DATA,      /* A value, record or file is wrong. */
    SL_IO,        /* A disk or server failed, and trying again at once will not help. */
    SL_TRANSIENT, /* The same call may succeed later. */
    SL_NOT_FOUND,
    SL_EXISTS,
    SL_CANCELLED,   /* A signal came, or another task failed. */
    SL_UNSUPPORTED, /* The job asks for what sluice cannot do, though DataX or a server can. */
} sl_status;

typedef struct sl_error {
    char message[2048];
} sl_error;

void sl_error_set(sl_error *err, const char *format, ...) SL_PRINTF(2, 3);
/* Appends ": " and the text of the current errno. */
void sl_error_set_errno(sl_error *err, const char *format, ...) SL_PRINTF(2, 3);
/* Puts "<context>: " before the message. */
void sl_error_prefix(sl_error *err, const char *format, ...) SL_PRINTF(2, 3);

/* return SL_FAIL(err, SL_CONFIG, "no such topic: %s", topic); */
#define SL_FAIL(err, status, ...) (sl_error_set((err), __VA_ARGS__), (status))
#define SL_FAIL_ERRNO(err, status, ...) (sl_error_set_errno((err), __VA_ARGS__), (status))

#define SL_TRY(call)                   \
    do {                               \
        const sl_status tried_ = call; \
        if (tried_ != SL_OK)           \
            return tried_;             \
    } while (0)

/* SL_TRY that also says what was being done. */
#define SL_TRY_IN(call, err, ...)                \
    do {                                         \
        const sl_status tried_ = call;           \
        if (tried_ != SL_OK) {                   \
            sl_error_prefix((err), __VA_ARGS__); \
            return tried_;                       \
        }                                        \
    } while (0)

#endif
