package io.sluice.cli;

import static java.util.stream.Collectors.joining;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/** What code outside Sluice may rely on, of the Java classes on the class path. */
final class ApiListing {
    private final SortedSet<String> facts = new TreeSet<>();

    private ApiListing() {}

    static SortedSet<String> facts() {
        ApiListing listing = new ApiListing();
        new ClassFileImporter()
                        .withImportOption(location -> Stream.of("/internal/", "-tests.jar", "/test-classes/")
                                .noneMatch(location::contains))
                        .importPackages("io.sluice")
                        .stream()
                        .map(JavaClass::reflect)
                        .filter(ApiListing::isApi)
                        .forEach(listing::addType);
        return listing.facts;
    }

    private void addType(Class<?> type) {
        int modifiers = type.getModifiers();
        String kind = type.isInterface() ? "interface" : type.isEnum() ? "enum" : type.isRecord() ? "record" : "class";
        add(type, "is a " + access(modifiers) + typeParameters(type.getTypeParameters()) + kind);
        addSupertypes(type, type);

        List<Constructor<?>> constructors = Stream.of(type.getDeclaredConstructors())
                .filter(ApiListing::isVisible)
                .toList();
        constructors.forEach(constructor -> add(type, "has " + signature(constructor, "new")));
        if (!constructors.isEmpty() && !Modifier.isAbstract(modifiers)) {
            add(type, "can be instantiated");
        }
        members(type, Class::getFields, Class::getDeclaredFields).forEach(field -> add(type, "has " + describe(field)));
        List<Method> methods =
                members(type, Class::getMethods, Class::getDeclaredMethods).toList();
        methods.forEach(method -> add(type, "has " + describe(method)));

        if (!Modifier.isFinal(modifiers) && !type.isSealed() && (type.isInterface() || !constructors.isEmpty())) {
            // In one line, since a new abstract method breaks every subclass.
            add(
                    type,
                    methods.stream()
                            .filter(method -> Modifier.isAbstract(method.getModifiers()))
                            .map(ApiListing::call)
                            .sorted()
                            .collect(joining(", ", "can be extended by implementing [", "]")));
            methods.stream()
                    .filter(method ->
                            (method.getModifiers() & (Modifier.FINAL | Modifier.STATIC | Modifier.ABSTRACT)) == 0)
                    .forEach(method -> add(type, "lets a subclass override " + call(method)));
        }
    }

    private void addSupertypes(Class<?> type, Class<?> ancestor) {
        Stream.concat(Stream.ofNullable(ancestor.getGenericSuperclass()), Stream.of(ancestor.getGenericInterfaces()))
                .forEach(parent -> {
                    Class<?> raw =
                            (Class<?>) (parent instanceof ParameterizedType generic ? generic.getRawType() : parent);
                    if (isApi(raw) && raw != Object.class) {
                        add(type, "extends " + parent.getTypeName());
                    }
                    // The JDK's own hierarchy differs between its versions.
                    if (isOurs(raw)) {
                        addSupertypes(type, raw);
                    }
                });
    }

    private void add(Class<?> type, String fact) {
        facts.add(type.getName() + " " + fact.replace("java.lang.", ""));
    }

    /** Inherited ones too, so that a member may move to a superclass. */
    private static <M extends Member> Stream<M> members(
            Class<?> type, Function<Class<?>, M[]> allPublic, Function<Class<?>, M[]> declared) {
        Stream<M> allProtected = Stream.<Class<?>>iterate(type, each -> each != null, Class::getSuperclass)
                .flatMap(each -> Stream.of(declared.apply(each)))
                .filter(member -> Modifier.isProtected(member.getModifiers()));
        return Stream.concat(Stream.of(allPublic.apply(type)), allProtected)
                .filter(member -> isOurs(member.getDeclaringClass()));
    }

    /** A constant's value is compiled into its users. */
    private static String describe(Field field) {
        int modifiers = field.getModifiers();
        String text = access(modifiers) + (Modifier.isFinal(modifiers) ? "final " : "")
                + field.getGenericType().getTypeName() + " " + field.getName();
        boolean isConstant = Modifier.isStatic(modifiers)
                && Modifier.isFinal(modifiers)
                && (field.getType().isPrimitive() || field.getType() == String.class);
        try {
            field.setAccessible(true);
            return isConstant ? text + " = " + field.get(null) : text;
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String describe(Method method) {
        return signature(method, method.getGenericReturnType().getTypeName() + " " + method.getName());
    }

    private static String signature(Executable member, String name) {
        String thrown = names(member.getGenericExceptionTypes(), ", ");
        return access(member.getModifiers())
                + typeParameters(member.getTypeParameters())
                + name
                + parameters(member)
                + (thrown.isEmpty() ? "" : " throws " + thrown);
    }

    private static String call(Method method) {
        return method.getName() + parameters(method);
    }

    private static String parameters(Executable member) {
        String types = names(member.getGenericParameterTypes(), ", ");
        return "(" + (member.isVarArgs() ? types.replaceFirst("\\[]$", "...") : types) + ")";
    }

    private static String typeParameters(TypeVariable<?>[] variables) {
        return variables.length == 0
                ? ""
                : Stream.of(variables)
                        .map(variable -> variable + " extends " + names(variable.getBounds(), " & "))
                        .collect(joining(", ", "<", "> "))
                        .replace(" extends java.lang.Object", "");
    }

    private static String names(Type[] types, String separator) {
        return Stream.of(types).map(Type::getTypeName).collect(joining(separator));
    }

    private static String access(int modifiers) {
        return Modifier.toString(modifiers & (Modifier.PUBLIC | Modifier.PROTECTED | Modifier.STATIC)) + " ";
    }

    private static boolean isApi(Class<?> type) {
        return (type.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
                && !type.getName().contains(".internal.")
                && (type.getEnclosingClass() == null || isApi(type.getEnclosingClass()));
    }

    private static boolean isVisible(Member member) {
        return (member.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0;
    }

    private static boolean isOurs(Class<?> type) {
        return type.getName().startsWith("io.sluice.");
    }
}
