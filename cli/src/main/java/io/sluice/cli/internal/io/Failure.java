package io.sluice.cli.internal.io;

import io.sluice.client.SluiceException;
import io.sluice.core.FilterSyntaxException;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Ends a command with an exit status and, unless it has all been said, one message. */
public final class Failure extends RuntimeException {
    public static final int FAILED = 1;
    public static final int WRONG_CALL = 2;

    private static final long serialVersionUID = 1L;

    private final int exitStatus;

    public Failure(int exitStatus, @Nullable String message) {
        super(message);
        this.exitStatus = exitStatus;
    }

    /** Runs a step whose {@link IllegalArgumentException} means that the user's arguments were wrong. */
    public static <T> T checking(Supplier<T> step) {
        try {
            return step.get();
        } catch (IllegalArgumentException e) {
            throw new Failure(WRONG_CALL, (e instanceof FilterSyntaxException ? "bad filter, " : "") + e.getMessage());
        }
    }

    /** Whether the broker found fault with what it was asked, and not with its own state or the user's rights. */
    public static boolean isAboutTheRequest(SluiceException refusal) {
        return switch (refusal.code()) {
            case BAD_FILTER, BAD_TOPIC, BAD_REQUEST, TOO_LARGE -> true;
            default -> false;
        };
    }

    public static Failure onFile(String action, String file, IOException error) {
        String cause = error instanceof NoSuchFileException
                ? "no such file"
                : error instanceof AccessDeniedException
                        ? "permission denied"
                        : error instanceof java.nio.file.FileAlreadyExistsException
                                ? "it is not a folder"
                                : error instanceof EOFException
                                        ? "the compressed data is cut short"
                                        : error.getMessage();
        return new Failure(FAILED, "cannot " + action + " " + file + ": " + cause);
    }

    /** Tells the user of any error, and returns the exit status. */
    public static int report(Throwable error, boolean withStackTrace) {
        Failure failure = of(error);
        if (failure.getMessage() != null) {
            Stderr.error(failure.getMessage());
            if (withStackTrace) {
                error.printStackTrace();
            }
        }
        return failure.exitStatus();
    }

    public static Failure of(Throwable error) {
        if ((error instanceof CompletionException
                        || error instanceof CancellationException
                        || error instanceof UncheckedIOException)
                && error.getCause() != null) {
            return of(error.getCause());
        } else if (error instanceof Failure failure) {
            return failure;
        } else if (error instanceof SluiceException refusal) {
            return new Failure(
                    refusal.code() == SluiceException.Code.BAD_FILTER ? WRONG_CALL : FAILED, error.getMessage());
        } else if (error instanceof IOException) {
            return new Failure(FAILED, error.getMessage());
        } else if (error instanceof OutOfMemoryError) {
            return new Failure(FAILED, "out of memory; give Java more with JAVA_OPTS=-Xmx8g");
        }
        return new Failure(FAILED, "internal error: " + error + " (--verbose shows where)");
    }

    public int exitStatus() {
        return exitStatus;
    }
}
