// The statuses, responses and status exceptions of Spring Framework 6. Headers are not kept, so
// whatever would show them is unknown.

package org.springframework.http;
import covanalyze.Unspecified;
public sealed interface HttpStatusCode extends java.io.Serializable
        permits DefaultHttpStatusCode, HttpStatus {
    int value();
    default boolean is1xxInformational() { return value() / 100 == 1; }
    default boolean is2xxSuccessful() { return value() / 100 == 2; }
    default boolean is3xxRedirection() { return value() / 100 == 3; }
    default boolean is4xxClientError() { return value() / 100 == 4; }
    default boolean is5xxServerError() { return value() / 100 == 5; }
    default boolean isError() { return is4xxClientError() || is5xxServerError(); }
    default boolean isSameCodeAs(HttpStatusCode other) { return value() == other.value(); }
    static HttpStatusCode valueOf(int code) {
        if (code < 100 || code > 999) throw new IllegalArgumentException(Unspecified.text());
        HttpStatus known = HttpStatus.resolve(code);
        if (known != null) return known;
        return new DefaultHttpStatusCode(code);
    }
}

package org.springframework.http;
final class DefaultHttpStatusCode implements HttpStatusCode, Comparable<HttpStatusCode> {
    private final int value;

    DefaultHttpStatusCode(int value) { this.value = value; }
    public int value() { return value; }
    public int compareTo(HttpStatusCode other) { return Integer.compare(value, other.value()); }
    public boolean equals(Object other) {
        return other instanceof HttpStatusCode code && value == code.value();
    }
    public int hashCode() { return value; }
    public String toString() { return "" + value; }
}

package org.springframework.http;
public enum HttpStatus implements HttpStatusCode {
    CONTINUE(100, "Continue"),
    SWITCHING_PROTOCOLS(101, "Switching Protocols"),
    PROCESSING(102, "Processing"),
    EARLY_HINTS(103, "Early Hints"),
    CHECKPOINT(103, "Checkpoint"),
    OK(200, "OK"),
    CREATED(201, "Created"),
    ACCEPTED(202, "Accepted"),
    NON_AUTHORITATIVE_INFORMATION(203, "Non-Authoritative Information"),
    NO_CONTENT(204, "No Content"),
    RESET_CONTENT(205, "Reset Content"),
    PARTIAL_CONTENT(206, "Partial Content"),
    MULTI_STATUS(207, "Multi-Status"),
    ALREADY_REPORTED(208, "Already Reported"),
    IM_USED(226, "IM Used"),
    MULTIPLE_CHOICES(300, "Multiple Choices"),
    MOVED_PERMANENTLY(301, "Moved Permanently"),
    FOUND(302, "Found"),
    MOVED_TEMPORARILY(302, "Moved Temporarily"),
    SEE_OTHER(303, "See Other"),
    NOT_MODIFIED(304, "Not Modified"),
    USE_PROXY(305, "Use Proxy"),
    TEMPORARY_REDIRECT(307, "Temporary Redirect"),
    PERMANENT_REDIRECT(308, "Permanent Redirect"),
    BAD_REQUEST(400, "Bad Request"),
    UNAUTHORIZED(401, "Unauthorized"),
    PAYMENT_REQUIRED(402, "Payment Required"),
    FORBIDDEN(403, "Forbidden"),
    NOT_FOUND(404, "Not Found"),
    METHOD_NOT_ALLOWED(405, "Method Not Allowed"),
    NOT_ACCEPTABLE(406, "Not Acceptable"),
    PROXY_AUTHENTICATION_REQUIRED(407, "Proxy Authentication Required"),
    REQUEST_TIMEOUT(408, "Request Timeout"),
    CONFLICT(409, "Conflict"),
    GONE(410, "Gone"),
    LENGTH_REQUIRED(411, "Length Required"),
    PRECONDITION_FAILED(412, "Precondition Failed"),
    PAYLOAD_TOO_LARGE(413, "Payload Too Large"),
    REQUEST_ENTITY_TOO_LARGE(413, "Request Entity Too Large"),
    URI_TOO_LONG(414, "URI Too Long"),
    REQUEST_URI_TOO_LONG(414, "Request-URI Too Long"),
    UNSUPPORTED_MEDIA_TYPE(415, "Unsupported Media Type"),
    REQUESTED_RANGE_NOT_SATISFIABLE(416, "Requested range not satisfiable"),
    EXPECTATION_FAILED(417, "Expectation Failed"),
    I_AM_A_TEAPOT(418, "I'm a teapot"),
    INSUFFICIENT_SPACE_ON_RESOURCE(419, "Insufficient Space On Resource"),
    METHOD_FAILURE(420, "Method Failure"),
    DESTINATION_LOCKED(421, "Destination Locked"),
    UNPROCESSABLE_ENTITY(422, "Unprocessable Entity"),
    LOCKED(423, "Locked"),
    FAILED_DEPENDENCY(424, "Failed Dependency"),
    TOO_EARLY(425, "Too Early"),
    UPGRADE_REQUIRED(426, "Upgrade Required"),
    PRECONDITION_REQUIRED(428, "Precondition Required"),
    TOO_MANY_REQUESTS(429, "Too Many Requests"),
    REQUEST_HEADER_FIELDS_TOO_LARGE(431, "Request Header Fields Too Large"),
    UNAVAILABLE_FOR_LEGAL_REASONS(451, "Unavailable For Legal Reasons"),
    INTERNAL_SERVER_ERROR(500, "Internal Server Error"),
    NOT_IMPLEMENTED(501, "Not Implemented"),
    BAD_GATEWAY(502, "Bad Gateway"),
    SERVICE_UNAVAILABLE(503, "Service Unavailable"),
    GATEWAY_TIMEOUT(504, "Gateway Timeout"),
    HTTP_VERSION_NOT_SUPPORTED(505, "HTTP Version not supported"),
    VARIANT_ALSO_NEGOTIATES(506, "Variant Also Negotiates"),
    INSUFFICIENT_STORAGE(507, "Insufficient Storage"),
    LOOP_DETECTED(508, "Loop Detected"),
    BANDWIDTH_LIMIT_EXCEEDED(509, "Bandwidth Limit Exceeded"),
    NOT_EXTENDED(510, "Not Extended"),
    NETWORK_AUTHENTICATION_REQUIRED(511, "Network Authentication Required");

    private final int value;
    private final String reasonPhrase;

    HttpStatus(int value, String reasonPhrase) {
        this.value = value;
        this.reasonPhrase = reasonPhrase;
    }
    public int value() { return value; }
    public String getReasonPhrase() { return reasonPhrase; }
    public Series series() { return Series.values()[value / 100 - 1]; }
    public String toString() { return value + " " + name(); }
    public static HttpStatus resolve(int code) {
        for (HttpStatus status : values()) if (status.value == code) return status;
        return null;
    }
    public static HttpStatus valueOf(int code) {
        HttpStatus known = resolve(code);
        if (known != null) return known;
        throw new IllegalArgumentException("No matching constant for [" + code + "]");
    }

    public enum Series {
        INFORMATIONAL, SUCCESSFUL, REDIRECTION, CLIENT_ERROR, SERVER_ERROR;

        public int value() { return ordinal() + 1; }
    }
}

package org.springframework.http;
import covanalyze.Unspecified;
import org.springframework.util.MultiValueMap;
public class HttpEntity<T> {
    private final T body;

    public HttpEntity(T body) { this.body = body; }
    public HttpEntity(MultiValueMap<String, String> headers) { this.body = null; }
    public HttpEntity(T body, MultiValueMap<String, String> headers) { this.body = body; }
    public T getBody() { return body; }
    public boolean hasBody() { return body != null; }
    public boolean equals(Object other) { return this == other || other != null && Unspecified.flag(); }
    public int hashCode() { return Unspecified.text().hashCode(); }
    public String toString() { return Unspecified.text(); }
}

package org.springframework.http;
import covanalyze.Unspecified;
import java.net.URI;
import java.util.Optional;
import org.springframework.util.MultiValueMap;
public class ResponseEntity<T> extends HttpEntity<T> {
    private final HttpStatusCode status;

    public ResponseEntity(HttpStatusCode status) { this((T) null, status); }
    public ResponseEntity(T body, HttpStatusCode status) {
        super(body, null);
        this.status = present(status);
    }
    public ResponseEntity(MultiValueMap<String, String> headers, HttpStatusCode status) {
        this(status);
    }
    public ResponseEntity(T body, MultiValueMap<String, String> headers, HttpStatusCode status) {
        this(body, status);
    }
    public ResponseEntity(T body, MultiValueMap<String, String> headers, int status) {
        this(body, HttpStatusCode.valueOf(status));
    }
    public HttpStatusCode getStatusCode() { return status; }
    public int getStatusCodeValue() { return status.value(); }

    private static <V> V present(V value) {
        if (value == null) throw new IllegalArgumentException(Unspecified.text());
        return value;
    }
    public static BodyBuilder status(HttpStatusCode status) { return new Builder(present(status)); }
    public static BodyBuilder status(int status) { return status(HttpStatusCode.valueOf(status)); }
    public static BodyBuilder ok() { return status(HttpStatus.OK); }
    public static <T> ResponseEntity<T> ok(T body) { return ok().body(body); }
    public static <T> ResponseEntity<T> of(Optional<T> body) {
        present(body);
        return ofNullable(body.orElse(null));
    }
    public static <T> ResponseEntity<T> ofNullable(T body) {
        return status(body != null ? HttpStatus.OK : HttpStatus.NOT_FOUND).body(body);
    }
    public static BodyBuilder created(URI location) { return status(HttpStatus.CREATED); }
    public static BodyBuilder accepted() { return status(HttpStatus.ACCEPTED); }
    public static HeadersBuilder<?> noContent() { return status(HttpStatus.NO_CONTENT); }
    public static BodyBuilder badRequest() { return status(HttpStatus.BAD_REQUEST); }
    public static HeadersBuilder<?> notFound() { return status(HttpStatus.NOT_FOUND); }
    public static BodyBuilder unprocessableEntity() { return status(HttpStatus.UNPROCESSABLE_ENTITY); }
    public static BodyBuilder internalServerError() { return status(HttpStatus.INTERNAL_SERVER_ERROR); }

    public interface HeadersBuilder<B extends HeadersBuilder<B>> {
        B header(String name, String... values);
        B location(URI location);
        <T> ResponseEntity<T> build();
    }

    public interface BodyBuilder extends HeadersBuilder<BodyBuilder> {
        <T> ResponseEntity<T> body(T body);
    }

    private static final class Builder implements BodyBuilder {
        private final HttpStatusCode status;

        private Builder(HttpStatusCode status) { this.status = status; }
        public BodyBuilder header(String name, String... values) {
            if (values.length > 0) Unspecified.refuseNull(name);
            return this;
        }
        public BodyBuilder location(URI location) { return this; }
        public <T> ResponseEntity<T> build() { return body(null); }
        public <T> ResponseEntity<T> body(T body) { return new ResponseEntity<T>(body, status); }
    }
}

package org.springframework.core;
public abstract class NestedRuntimeException extends RuntimeException {
    public NestedRuntimeException(String message) { super(message); }
    public NestedRuntimeException(String message, Throwable cause) { super(message, cause); }
}

package org.springframework.web;
import org.springframework.http.HttpStatusCode;
public interface ErrorResponse {
    HttpStatusCode getStatusCode();
    org.springframework.http.ProblemDetail getBody();
}

package org.springframework.web;
import covanalyze.Unspecified;
import org.springframework.core.NestedRuntimeException;
import org.springframework.http.HttpStatusCode;
public class ErrorResponseException extends NestedRuntimeException implements ErrorResponse {
    private final HttpStatusCode status;

    public ErrorResponseException(HttpStatusCode status) { this(status, null); }
    public ErrorResponseException(HttpStatusCode status, Throwable cause) {
        super(null, cause);
        if (status == null) throw new IllegalArgumentException(Unspecified.text());
        this.status = status;
    }
    public HttpStatusCode getStatusCode() { return status; }
    public String getMessage() { return Unspecified.text(); }
}

package org.springframework.web.server;
import covanalyze.Unspecified;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.ErrorResponseException;
public class ResponseStatusException extends ErrorResponseException {
    private final String reason;

    public ResponseStatusException(HttpStatusCode status) { this(status, null, null); }
    public ResponseStatusException(HttpStatusCode status, String reason) { this(status, reason, null); }
    public ResponseStatusException(int status, String reason, Throwable cause) {
        this(HttpStatusCode.valueOf(status), reason, cause);
    }
    public ResponseStatusException(HttpStatusCode status, String reason, Throwable cause) {
        super(status, cause);
        this.reason = reason;
    }
    public String getReason() { return reason; }
    // Older versions add the cause.
    public String getMessage() {
        if (getCause() != null) return Unspecified.text();
        return getStatusCode() + (reason != null ? " \"" + reason + "\"" : "");
    }
}
