/* Figures for Prometheus. */
#ifndef TH_TELEMETRY_METRICS_H
#define TH_TELEMETRY_METRICS_H

#include "base/buf.h"

#include <stdint.h>

typedef enum {
    TH_METRIC_TOOL_CALL,
    TH_METRIC_MODEL_CALL,
    TH_METRIC_TURN,
    TH_METRIC_TOKENS,
    TH_METRIC_COUNT
} th_metric;

typedef struct th_metrics th_metrics;

th_metrics *th_metrics_new(void);
void th_metrics_free(th_metrics *metrics);
/* Adds tokens, or a duration in microseconds. Does nothing for NULL metrics. Each pair of labels is
 * kept for good, so no caller may choose them freely; `kind` must be a constant. */
void th_metrics_add(th_metrics *metrics, th_metric metric, const char *subject, const char *kind,
                    int64_t amount);
void th_metrics_write(const th_metrics *metrics, th_buf *out);

/* For figures that are read when they are asked for. */
void th_metrics_write_heading(th_buf *out, const char *name, const char *type, const char *help);
void th_metrics_write_label(th_buf *out, const char *name, const char *value);

#endif
