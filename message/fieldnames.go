package message

// Names of the fields that frame a message and manage its connection.
const (
	HeaderConnection       = "Connection"
	HeaderContentLength    = "Content-Length"
	HeaderExpect           = "Expect"
	HeaderKeepAlive        = "Keep-Alive"
	HeaderProxyConnection  = "Proxy-Connection"
	HeaderTE               = "TE"
	HeaderTrailer          = "Trailer"
	HeaderTransferEncoding = "Transfer-Encoding"
	HeaderUpgrade          = "Upgrade"
)

// Names of the fields that describe a request and who sends it.
const (
	HeaderDNT            = "DNT"
	HeaderEarlyData      = "Early-Data"
	HeaderFrom           = "From"
	HeaderHost           = "Host"
	HeaderLastEventID    = "Last-Event-ID"
	HeaderMaxForwards    = "Max-Forwards"
	HeaderOrigin         = "Origin"
	HeaderPingFrom       = "Ping-From"
	HeaderPingTo         = "Ping-To"
	HeaderReferer        = "Referer"
	HeaderUserAgent      = "User-Agent"
	HeaderXRequestedWith = "X-Requested-With"
)

// Names of the fields that describe a response and its server.
const (
	HeaderAllow               = "Allow"
	HeaderAltSvc              = "Alt-Svc"
	HeaderDate                = "Date"
	HeaderIndex               = "Index"
	HeaderLargeAllocation     = "Large-Allocation"
	HeaderLink                = "Link"
	HeaderLocation            = "Location"
	HeaderRetryAfter          = "Retry-After"
	HeaderServer              = "Server"
	HeaderServerTiming        = "Server-Timing"
	HeaderSourceMap           = "SourceMap"
	HeaderTk                  = "Tk"
	HeaderXDNSPrefetchControl = "X-DNS-Prefetch-Control"
	HeaderXPingback           = "X-Pingback"
	HeaderXPoweredBy          = "X-Powered-By"
	HeaderXRobotsTag          = "X-Robots-Tag"
	HeaderXUACompatible       = "X-UA-Compatible"
)

// Names of the fields that describe content.
const (
	HeaderContentDisposition = "Content-Disposition"
	HeaderContentEncoding    = "Content-Encoding"
	HeaderContentLanguage    = "Content-Language"
	HeaderContentLocation    = "Content-Location"
	HeaderContentType        = "Content-Type"
)

// Names of the fields that negotiate content.
const (
	HeaderAccept           = "Accept"
	HeaderAcceptCharset    = "Accept-Charset"
	HeaderAcceptEncoding   = "Accept-Encoding"
	HeaderAcceptLanguage   = "Accept-Language"
	HeaderAcceptPatch      = "Accept-Patch"
	HeaderAcceptPushPolicy = "Accept-Push-Policy"
	HeaderAcceptQuery      = "Accept-Query"
	HeaderPushPolicy       = "Push-Policy"
)

// Names of the fields that carry client hints.
const (
	HeaderAcceptCH         = "Accept-CH"
	HeaderAcceptCHLifetime = "Accept-CH-Lifetime"
	HeaderContentDPR       = "Content-DPR"
	HeaderDPR              = "DPR"
	HeaderSaveData         = "Save-Data"
	HeaderViewportWidth    = "Viewport-Width"
	HeaderWidth            = "Width"
)

// Names of the fields that steer caches.
const (
	HeaderAge           = "Age"
	HeaderCacheControl  = "Cache-Control"
	HeaderClearSiteData = "Clear-Site-Data"
	HeaderExpires       = "Expires"
	HeaderPragma        = "Pragma"
	HeaderVary          = "Vary"
	HeaderWarning       = "Warning"
)

// Names of the fields that make a request conditional or partial.
const (
	HeaderAcceptRanges      = "Accept-Ranges"
	HeaderContentRange      = "Content-Range"
	HeaderETag              = "ETag"
	HeaderIfMatch           = "If-Match"
	HeaderIfModifiedSince   = "If-Modified-Since"
	HeaderIfNoneMatch       = "If-None-Match"
	HeaderIfRange           = "If-Range"
	HeaderIfUnmodifiedSince = "If-Unmodified-Since"
	HeaderLastModified      = "Last-Modified"
	HeaderRange             = "Range"
)

// Names of the fields that carry credentials, cookies and signatures.
const (
	HeaderAcceptSignature    = "Accept-Signature"
	HeaderAuthorization      = "Authorization"
	HeaderCookie             = "Cookie"
	HeaderCookie2            = "Cookie2"
	HeaderProxyAuthenticate  = "Proxy-Authenticate"
	HeaderProxyAuthorization = "Proxy-Authorization"
	HeaderSetCookie          = "Set-Cookie"
	HeaderSignature          = "Signature"
	HeaderSignedHeaders      = "Signed-Headers"
	HeaderWWWAuthenticate    = "WWW-Authenticate"
)

// Names of the fields that proxies add.
const (
	HeaderForwarded       = "Forwarded"
	HeaderVia             = "Via"
	HeaderXForwardedFor   = "X-Forwarded-For"
	HeaderXForwardedHost  = "X-Forwarded-Host"
	HeaderXForwardedProto = "X-Forwarded-Proto"
)

// Names of the fields that share a resource across origins.
const (
	HeaderAccessControlAllowCredentials = "Access-Control-Allow-Credentials"
	HeaderAccessControlAllowHeaders     = "Access-Control-Allow-Headers"
	HeaderAccessControlAllowMethods     = "Access-Control-Allow-Methods"
	HeaderAccessControlAllowOrigin      = "Access-Control-Allow-Origin"
	HeaderAccessControlExposeHeaders    = "Access-Control-Expose-Headers"
	HeaderAccessControlMaxAge           = "Access-Control-Max-Age"
	HeaderAccessControlRequestHeaders   = "Access-Control-Request-Headers"
	HeaderAccessControlRequestMethod    = "Access-Control-Request-Method"
	HeaderTimingAllowOrigin             = "Timing-Allow-Origin"
)

// Names of the fields that set a browser's security and reporting policy.
const (
	HeaderContentSecurityPolicy           = "Content-Security-Policy"
	HeaderContentSecurityPolicyReportOnly = "Content-Security-Policy-Report-Only"
	HeaderCrossOriginResourcePolicy       = "Cross-Origin-Resource-Policy"
	HeaderExpectCT                        = "Expect-CT"
	HeaderFeaturePolicy                   = "Feature-Policy"
	HeaderNEL                             = "NEL"
	HeaderPublicKeyPins                   = "Public-Key-Pins"
	HeaderPublicKeyPinsReportOnly         = "Public-Key-Pins-Report-Only"
	HeaderReferrerPolicy                  = "Referrer-Policy"
	HeaderReportTo                        = "Report-To"
	HeaderStrictTransportSecurity         = "Strict-Transport-Security"
	HeaderUpgradeInsecureRequests         = "Upgrade-Insecure-Requests"
	HeaderXContentTypeOptions             = "X-Content-Type-Options"
	HeaderXDownloadOptions                = "X-Download-Options"
	HeaderXFrameOptions                   = "X-Frame-Options"
	HeaderXPermittedCrossDomainPolicies   = "X-Permitted-Cross-Domain-Policies"
	HeaderXXSSProtection                  = "X-XSS-Protection"
)

// Names of the fields that open a WebSocket.
const (
	HeaderSecWebSocketAccept     = "Sec-WebSocket-Accept"
	HeaderSecWebSocketExtensions = "Sec-WebSocket-Extensions"
	HeaderSecWebSocketKey        = "Sec-WebSocket-Key"
	HeaderSecWebSocketProtocol   = "Sec-WebSocket-Protocol"
	HeaderSecWebSocketVersion    = "Sec-WebSocket-Version"
)
