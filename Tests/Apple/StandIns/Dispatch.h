#include "Darwin.h"
#include "ObjectiveC.h"

#pragma clang assume_nonnull begin

SWIFT_NAME(DispatchObject) @interface OS_dispatch_object : NSObject
- (instancetype)init __attribute__((availability(swift, unavailable)));
@end

SENDABLE SWIFT_NAME(DispatchQueue) @interface OS_dispatch_queue : OS_dispatch_object
@end
SENDABLE SWIFT_NAME(DispatchGroup) @interface OS_dispatch_group : OS_dispatch_object
@end
SENDABLE SWIFT_NAME(DispatchSemaphore) @interface OS_dispatch_semaphore : OS_dispatch_object
@end

SWIFT_NAME(DispatchSourceProtocol) @protocol OS_dispatch_source <NSObject>
@end
SENDABLE SWIFT_NAME(DispatchSourceTimer) @protocol OS_dispatch_source_timer <OS_dispatch_source>
@end
SENDABLE SWIFT_NAME(DispatchSource)
@interface OS_dispatch_source : OS_dispatch_object <OS_dispatch_source_timer>
@end

OS_dispatch_semaphore *dispatch_semaphore_create(long value) SWIFT_NAME(DispatchSemaphore.init(value:));
void dispatch_suspend(OS_dispatch_object *object) SWIFT_NAME(DispatchObject.suspend(self:));
void dispatch_resume(OS_dispatch_object *object) SWIFT_NAME(DispatchObject.resume(self:));
const char *dispatch_queue_get_label(OS_dispatch_queue *_Nullable queue) __attribute__((swift_private));

#pragma clang assume_nonnull end
