// Members that a generated test class includes when one of its rows needs them. A comment that is
// one word in braces is the key of its text, in `render/messages/junit.*.toml`.

// helper: invoke
private static Object invoke(
        Class<?> owner, String name, Class<?>[] types, Object receiver, Object... arguments)
        throws Throwable {
    java.lang.reflect.Method method = owner.getDeclaredMethod(name, types);
    method.setAccessible(true);
    try {
        return method.invoke(receiver, arguments);
    } catch (java.lang.reflect.InvocationTargetException wrapper) {
        throw wrapper.getCause();
    }
}

// helper: construct
private static Object construct(Class<?> owner, Class<?>[] types, Object... arguments)
        throws Throwable {
    java.lang.reflect.Constructor<?> constructor = owner.getDeclaredConstructor(types);
    constructor.setAccessible(true);
    try {
        return constructor.newInstance(arguments);
    } catch (java.lang.reflect.InvocationTargetException wrapper) {
        throw wrapper.getCause();
    }
}

// helper: getField
private static Object getField(Object target, String name) {
    return getField(target.getClass(), target, name);
}

private static Object getField(Class<?> type, Object target, String name) {
    try {
        return field(type, name).get(target);
    } catch (IllegalAccessException error) {
        throw new IllegalStateException(error);
    }
}

// helper: setField
private static void setField(Object target, String name, Object value) {
    setField(target.getClass(), target, name, value);
}

private static void setField(Class<?> type, Object target, String name, Object value) {
    try {
        field(type, name).set(target, value);
    } catch (IllegalAccessException error) {
        throw new IllegalStateException(error);
    }
}

// helper: field
private static java.lang.reflect.Field field(Class<?> type, String name) {
    try {
        java.lang.reflect.Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    } catch (NoSuchFieldException error) {
        if (type.getSuperclass() == null) {
            throw new IllegalStateException(error);
        }
        return field(type.getSuperclass(), name);
    }
}

// helper: unconstructed
// {unconstructed}
private static <T> T unconstructed(Class<T> type, Object... fields) throws Exception {
    Class<?> unsafe = Class.forName("sun.misc.Unsafe");
    java.lang.reflect.Field shared = unsafe.getDeclaredField("theUnsafe");
    shared.setAccessible(true);
    java.lang.reflect.Method allocate = unsafe.getMethod("allocateInstance", Class.class);
    Object made = allocate.invoke(shared.get(null), type);
    next:
    for (int at = 0; at < fields.length; at += 2) {
        for (Class<?> owner = type; ; owner = owner.getSuperclass()) {
            for (java.lang.reflect.Field field : owner.getDeclaredFields()) {
                if (field.getName().equals(fields[at])
                        && !java.lang.reflect.Modifier.isStatic(field.getModifiers())) {
                    field.setAccessible(true);
                    field.set(made, fields[at + 1]);
                    continue next;
                }
            }
        }
    }
    return type.cast(made);
}

// helper: unused
// {unused}
private static <T> T unused(Class<T> type) {
    return type.cast(java.lang.reflect.Proxy.newProxyInstance(
            type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                switch (method.getName()) {
                    case "equals": return self == arguments[0];
                    case "hashCode": return System.identityHashCode(self);
                    case "toString": return type.getSimpleName();
                    default: throw new UnsupportedOperationException(method.getName());
                }
            }));
}

// helper: calls
// {calls}
private static java.util.List<Object[]> calls(Object mock, String name) {
    return org.mockito.Mockito.mockingDetails(mock).getInvocations().stream()
            .filter(call -> call.getMethod().getName().equals(name))
            .map(call -> call.getArguments())
            .collect(java.util.stream.Collectors.toList());
}

// helper: property
// {property}
private static String property(String name, String value) {
    return value == null ? System.clearProperty(name) : System.setProperty(name, value);
}

// helper: assertions
static {
    // {assertions}
    new Object() {}.getClass().getClassLoader().setDefaultAssertionStatus(true);
}

// helper: stubs
// {stubs}
private static final class Stubs implements org.mockito.stubbing.Answer<Object> {
    private final java.util.Map<String, java.util.Deque<org.mockito.stubbing.Answer<?>>> answers =
            new java.util.HashMap<>();
    private final org.mockito.stubbing.Answer<?> otherwise;

    Stubs(org.mockito.stubbing.Answer<?> otherwise) {
        this.otherwise = otherwise;
    }

    Stubs gives(String name, Object result) {
        return then(name, call -> {
            Class<?> type = call.getMethod().getReturnType();
            if (result == null && type.isPrimitive()) {
                return org.mockito.Mockito.RETURNS_DEFAULTS.answer(call);
            }
            return result instanceof Number ? widened((Number) result, type) : result;
        });
    }

    // {widened}
    private static Object widened(Number number, Class<?> type) {
        if (type == long.class || type == Long.class) return number.longValue();
        if (type == double.class || type == Double.class) return number.doubleValue();
        if (type == float.class || type == Float.class) return number.floatValue();
        if (type == int.class || type == Integer.class) return number.intValue();
        if (type == short.class || type == Short.class) return number.shortValue();
        return number;
    }

    Stubs fails(String name, Throwable error) {
        return then(name, call -> {
            throw error;
        });
    }

    private Stubs then(String name, org.mockito.stubbing.Answer<?> answer) {
        answers.computeIfAbsent(name, key -> new java.util.ArrayDeque<>()).add(answer);
        return this;
    }

    @Override
    public Object answer(org.mockito.invocation.InvocationOnMock call) throws Throwable {
        java.util.Deque<org.mockito.stubbing.Answer<?>> left = answers.get(call.getMethod().getName());
        if (left == null) {
            return otherwise.answer(call);
        }
        return (left.size() > 1 ? left.remove() : left.peek()).answer(call);
    }
}
