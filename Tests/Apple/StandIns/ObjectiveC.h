#include "Darwin.h"

#if __OBJC_BOOL_IS_BOOL
typedef bool BOOL;
#else
typedef signed char BOOL;
#endif
typedef long NSInteger;
typedef unsigned long NSUInteger;
typedef void (*IMP)(void);
typedef struct objc_method *Method;

#pragma clang assume_nonnull begin

// Foundation's, but NSObject mentions it.
@class NSString;

SWIFT_NAME(NSObjectProtocol)
@protocol NSObject
@property(readonly) NSUInteger hash;
@property(readonly, copy) NSString *description;
- (BOOL)isEqual:(nullable id)other;
- (BOOL)isKindOfClass:(Class)kind SWIFT_NAME(isKind(of:));
- (BOOL)respondsToSelector:(null_unspecified SEL)selector;
- (null_unspecified id)performSelector:(null_unspecified SEL)selector;
- (null_unspecified id)performSelector:(null_unspecified SEL)selector
                            withObject:(null_unspecified id)argument;
@end

__attribute__((objc_root_class))
@interface NSObject <NSObject>
- (instancetype)init DESIGNATED;
- (void)dealloc __attribute__((availability(swift, unavailable)));
- (null_unspecified IMP)methodForSelector:(null_unspecified SEL)selector;
- (BOOL)allowsWeakReference __attribute__((unavailable));
- (BOOL)retainWeakReference __attribute__((unavailable));
@end

Class _Nullable object_getClass(id _Nullable object);
BOOL object_isClass(id _Nullable object);
const char *class_getName(Class _Nullable type);
BOOL class_respondsToSelector(Class _Nullable type, SEL selector);
Method _Nullable class_getInstanceMethod(Class _Nullable type, SEL selector);
IMP _Nullable class_getMethodImplementation(Class _Nullable type, SEL selector);
IMP method_getImplementation(Method method);
unsigned int method_getNumberOfArguments(Method method);
const char *sel_getName(SEL selector);

#pragma clang assume_nonnull end
