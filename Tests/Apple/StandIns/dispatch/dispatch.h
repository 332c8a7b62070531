// For C code, which sees a queue as a plain pointer.
typedef struct dispatch_queue_s *dispatch_queue_t;

dispatch_queue_t dispatch_get_main_queue(void);
void *dispatch_get_specific(const void *key);
void *dispatch_queue_get_specific(dispatch_queue_t queue, const void *key);
void dispatch_queue_set_specific(dispatch_queue_t queue, const void *key, void *context,
                                 void (*destructor)(void *));
