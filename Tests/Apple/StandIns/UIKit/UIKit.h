#include "../Foundation.h"

// watchOS has the module, but none of this.
#if !__is_target_os(watchos)
#define MAIN_ACTOR __attribute__((swift_attr("@MainActor")))

#pragma clang assume_nonnull begin

MAIN_ACTOR @interface UIResponder : NSObject
@end

MAIN_ACTOR @interface UIApplication : UIResponder
@end

MAIN_ACTOR @interface UIViewController : UIResponder
- (void)viewDidLoad;
- (void)viewWillAppear:(BOOL)animated;
- (void)viewDidDisappear:(BOOL)animated;
@end

extern NSNotificationName const UIApplicationDidBecomeActiveNotification
    SWIFT_NAME(UIApplication.didBecomeActiveNotification);
extern NSNotificationName const UIApplicationDidEnterBackgroundNotification
    SWIFT_NAME(UIApplication.didEnterBackgroundNotification);
extern NSNotificationName const UIApplicationDidReceiveMemoryWarningNotification
    SWIFT_NAME(UIApplication.didReceiveMemoryWarningNotification);
extern NSNotificationName const UIKeyboardWillShowNotification
    SWIFT_NAME(UIResponder.keyboardWillShowNotification) __attribute__((availability(tvos, unavailable)));

#pragma clang assume_nonnull end
#endif
