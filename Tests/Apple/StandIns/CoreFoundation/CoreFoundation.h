// For C code.
typedef const void *CFTypeRef;
typedef signed long CFIndex;

CFIndex CFGetRetainCount(CFTypeRef object);
