#include "Darwin.h"
#include "Dispatch.h"
#include "ObjectiveC.h"

#define BRIDGED(type) __attribute__((swift_bridge(#type)))
#define NOT_SENDABLE __attribute__((swift_attr("@_nonSendable(_assumed)")))

#pragma clang assume_nonnull begin

// Values

typedef double NSTimeInterval SWIFT_NAME(TimeInterval);
typedef struct _NSRange {
  NSUInteger location;
  NSUInteger length;
} NSRange;

typedef struct _NSZone NSZone;
@protocol NSCopying
- (id)copyWithZone:(nullable NSZone *)zone SWIFT_NAME(copy(with:));
@end

NOT_SENDABLE BRIDGED(Swift.String) @interface NSString : NSObject
@end
NOT_SENDABLE BRIDGED(Swift.Array) @interface NSArray<Element> : NSObject
@end
NOT_SENDABLE BRIDGED(Swift.Dictionary) @interface NSDictionary<Key, Value> : NSObject
@end
NOT_SENDABLE @interface NSSet<Element> : NSObject
@end
NOT_SENDABLE @interface NSAttributedString : NSObject
@end
NOT_SENDABLE @interface NSData : NSObject
@end
NOT_SENDABLE @interface NSIndexPath : NSObject
@end
NOT_SENDABLE @interface NSIndexSet : NSObject
@end
SENDABLE @interface NSDate : NSObject
@end
SENDABLE @interface NSError : NSObject
@end
SENDABLE @interface NSLocale : NSObject
@end
SENDABLE @interface NSNull : NSObject
@end
SENDABLE @interface NSTimeZone : NSObject
@end
SENDABLE @interface NSURL : NSObject
@end
SENDABLE @interface NSUUID : NSObject
@end

NOT_SENDABLE @interface NSValue : NSObject
+ (NSValue *)valueWithRange:(NSRange)range;
@property(readonly) NSRange rangeValue;
- (BOOL)isEqualToValue:(NSValue *)other;
@end

SENDABLE @interface NSNumber : NSValue
- (NSNumber *)initWithInteger:(NSInteger)value SWIFT_NAME(init(value:));
@property(readonly) NSInteger integerValue SWIFT_NAME(intValue);
@end

SEL NSSelectorFromString(NSString *name);
NSString *NSStringFromSelector(SEL selector);
Class _Nullable NSClassFromString(NSString *name);
NSString *NSStringFromClass(Class type);

// Locks and threads

@protocol NSLocking
- (void)lock NOT_FROM_ASYNC;
- (void)unlock NOT_FROM_ASYNC;
@end

SENDABLE @interface NSLock : NSObject <NSLocking>
- (BOOL)tryLock SWIFT_NAME(try()) NOT_FROM_ASYNC;
@end

SENDABLE @interface NSRecursiveLock : NSObject <NSLocking>
- (BOOL)tryLock SWIFT_NAME(try()) NOT_FROM_ASYNC;
@end

SENDABLE @interface NSCondition : NSObject <NSLocking>
- (void)wait NOT_FROM_ASYNC;
- (void)signal NOT_FROM_ASYNC;
- (void)broadcast;
@end

NOT_SENDABLE SWIFT_NAME(Thread) @interface NSThread : NSObject
@property(class, readonly, strong) NSThread *currentThread SWIFT_NAME(current) NOT_FROM_ASYNC;
@property(class, readonly) BOOL isMainThread NOT_FROM_ASYNC;
@property(readonly) BOOL isMainThread;
+ (void)detachNewThreadWithBlock:(void(SENDABLE ^)(void))block SWIFT_NAME(detachNewThread(_:));
+ (void)sleepForTimeInterval:(NSTimeInterval)seconds SWIFT_NAME(sleep(forTimeInterval:)) NOT_FROM_ASYNC;
@end

NOT_SENDABLE SWIFT_NAME(RunLoop) @interface NSRunLoop : NSObject
@property(class, readonly, strong) NSRunLoop *mainRunLoop SWIFT_NAME(main);
@end

// Operations

SENDABLE SWIFT_NAME(Operation) @interface NSOperation : NSObject
@property(nullable, copy) void(SENDABLE ^completionBlock)(void);
- (void)waitUntilFinished NOT_FROM_ASYNC;
@end

SENDABLE SWIFT_NAME(BlockOperation) @interface NSBlockOperation : NSOperation
+ (instancetype)blockOperationWithBlock:(void(SENDABLE ^)(void))block;
@end

SENDABLE SWIFT_NAME(OperationQueue) @interface NSOperationQueue : NSObject
@property(class, readonly, strong, nullable) NSOperationQueue *currentQueue SWIFT_NAME(current);
@property(class, readonly, strong) NSOperationQueue *mainQueue SWIFT_NAME(main);
@property(nullable, copy) NSString *name;
@property(nullable, assign) OS_dispatch_queue *underlyingQueue;
@property NSInteger maxConcurrentOperationCount;
- (void)addOperation:(NSOperation *)operation SWIFT_NAME(addOperation(_:));
- (void)addOperationWithBlock:(void(SENDABLE ^)(void))block SWIFT_NAME(addOperation(_:));
@end

// Notifications

typedef NSString *NSNotificationName __attribute__((swift_wrapper(struct))) SWIFT_NAME(NSNotification.Name);

NOT_SENDABLE BRIDGED(Notification) @interface NSNotification : NSObject
- (instancetype)initWithName:(NSNotificationName)name
                      object:(nullable id)object
                    userInfo:(nullable NSDictionary *)userInfo DESIGNATED;
@property(readonly, copy) NSNotificationName name;
@property(readonly, strong, nullable) id object;
@property(readonly, copy, nullable) NSDictionary *userInfo;
@end

SENDABLE SWIFT_NAME(NotificationCenter) @interface NSNotificationCenter : NSObject
@property(class, readonly, strong) NSNotificationCenter *defaultCenter SWIFT_NAME(default);
- (void)addObserver:(id)observer
           selector:(SEL)selector
               name:(nullable NSNotificationName)name
             object:(nullable id)object;
// Like all that is imported, this is implicitly @preconcurrency. Its result may be dropped.
- (id<NSObject>)addObserverForName:(nullable NSNotificationName)name
                            object:(nullable id)object
                             queue:(nullable NSOperationQueue *)queue
                        usingBlock:(void(SENDABLE ^)(NSNotification *))block
    SWIFT_NAME(addObserver(forName:object:queue:using:));
- (void)postNotification:(NSNotification *)notification SWIFT_NAME(post(_:));
- (void)postNotificationName:(NSNotificationName)name
                      object:(nullable id)object SWIFT_NAME(post(name:object:));
- (void)postNotificationName:(NSNotificationName)name
                      object:(nullable id)object
                    userInfo:(nullable NSDictionary *)userInfo SWIFT_NAME(post(name:object:userInfo:));
- (void)removeObserver:(id)observer;
- (void)removeObserver:(id)observer name:(nullable NSNotificationName)name object:(nullable id)object;
@end

#if __is_target_os(macos)
SWIFT_NAME(DistributedNotificationCenter)
@interface NSDistributedNotificationCenter : NSNotificationCenter
+ (NSDistributedNotificationCenter *)defaultCenter SWIFT_NAME(default());
- (void)addObserver:(id)observer
           selector:(SEL)selector
               name:(nullable NSNotificationName)name
             object:(nullable NSString *)object;
- (void)postNotificationName:(NSNotificationName)name
                      object:(nullable NSString *)object SWIFT_NAME(post(name:object:));
- (void)postNotificationName:(NSNotificationName)name
                      object:(nullable NSString *)object
                    userInfo:(nullable NSDictionary *)userInfo SWIFT_NAME(post(name:object:userInfo:));
- (void)postNotificationName:(NSNotificationName)name
                      object:(nullable NSString *)object
                    userInfo:(nullable NSDictionary *)userInfo
          deliverImmediately:(BOOL)immediately;
- (void)removeObserver:(id)observer name:(nullable NSNotificationName)name object:(nullable NSString *)object;
@end
#endif

// Files

SENDABLE SWIFT_NAME(FileHandle) @interface NSFileHandle : NSObject
@property(class, readonly, strong) NSFileHandle *fileHandleWithStandardError SWIFT_NAME(standardError);
@end

#pragma clang assume_nonnull end
